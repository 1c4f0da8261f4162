#include "orders/waiting.h"

#include "base/hash.h"

static void stop_timer(void *ask)
{
    timer_cancel(&((struct order_request *)ask)->wait_timer);
}

static void line_free(void *line)
{
    g_queue_free_full(line, stop_timer);
}

/* A line is a GQueue, and is never empty. */
GHashTable *waiting_new(void)
{
    return g_hash_table_new_full(hash_text, g_str_equal, g_free, line_free);
}

static gboolean is_among(G_GNUC_UNUSED void *id, void *line, void *shards)
{
    const struct order_request *first = g_queue_peek_head(line);
    return shards_contain(*(shard_set *)shards, first->request.command.shard);
}

void waiting_forget(GHashTable *lines, shard_set shards)
{
    g_hash_table_foreach_remove(lines, is_among, &shards);
}

void waiting_join(struct batch *batch, GHashTable *lines, struct order_request *ask,
                  const struct timer_type *timer_type, int64_t wait_ms)
{
    GQueue *line = g_hash_table_lookup(lines, ask->id);
    if (!line) {
        line = g_queue_new();
        g_hash_table_insert(lines, g_strdup(ask->id), line);
    }
    g_queue_push_tail(line, ask);
    wheel_set(&batch->wheel, &ask->wait_timer, timer_type, batch->now_ms + wait_ms);
}

void waiting_leave(GHashTable *lines, struct order_request *ask)
{
    GQueue *line = g_hash_table_lookup(lines, ask->id);
    stop_timer(ask);
    g_queue_remove(line, ask);
    if (g_queue_is_empty(line))
        g_hash_table_remove(lines, ask->id);
}

struct order_request *waiting_first(GHashTable *lines, const char *id)
{
    GQueue *line = g_hash_table_lookup(lines, id);
    return line ? g_queue_peek_head(line) : NULL;
}

size_t waiting_count(GHashTable *lines, const char *id)
{
    const GQueue *line = g_hash_table_lookup(lines, id);
    return line ? line->length : 0;
}

size_t waiting_count_by_actor(GHashTable *lines, const char *id, const char *actor)
{
    const GQueue *line = g_hash_table_lookup(lines, id);
    size_t count = 0;
    for (const GList *place = line ? line->head : NULL; place; place = place->next)
        count += g_strcmp0(((const struct order_request *)place->data)->actor, actor) == 0;
    return count;
}

void waiting_end_all(struct batch *batch, GHashTable *lines)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, lines);
    for (void *line; g_hash_table_iter_next(&each, NULL, &line);) {
        for (const GList *place = ((GQueue *)line)->head; place; place = place->next) {
            struct timer *timer = &((struct order_request *)place->data)->wait_timer;
            wheel_set(&batch->wheel, timer, timer->type, batch->now_ms);
        }
    }
}
