/* Takes the place of redis.c in a build without hiredis, which refuses the setting. */
#include "server/redis.h"

#include <glib.h>

const bool redis_is_built_in = false;

struct redis *redis_new(G_GNUC_UNUSED struct event_base *loop,
                        G_GNUC_UNUSED const struct redis_address *address,
                        G_GNUC_UNUSED struct redis_user user)
{
    g_assert_not_reached();
}

void redis_free(G_GNUC_UNUSED struct redis *redis)
{
    g_assert_not_reached();
}

bool redis_is_up(G_GNUC_UNUSED const struct redis *redis)
{
    g_assert_not_reached();
}

void redis_send(G_GNUC_UNUSED struct redis *redis, G_GNUC_UNUSED const char *const *words,
                G_GNUC_UNUSED redis_callback *callback, G_GNUC_UNUSED void *context)
{
    g_assert_not_reached();
}
