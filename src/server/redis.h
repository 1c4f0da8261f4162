/* One connection to a Redis server, on the event loop, that never keeps its user waiting for long.
 *
 * Commands run, and are answered, in the order that they were sent. Any fault, be it an error reply
 * or a late one, ends the connection and fails all that is unanswered. It is made again by itself.
 */
#pragma once

#include <event2/event.h>
#include <stdbool.h>
#include <stdint.h>

/* False in a build without hiredis, where nothing else here may be called. */
extern const bool redis_is_built_in;

struct redis_address {
    const char *host; /* NULL for no Redis */
    int port;
    int64_t database;
    const char *user;     /* may be NULL */
    const char *password; /* may be NULL */
};

struct redis_reply {
    bool has_failed; /* the command may have run, or may yet */
    bool is_integer;
    int64_t integer;
};

typedef void redis_callback(struct redis_reply reply, void *context);

struct redis_user {
    const char *const *scripts;     /* Lua, loaded on each connection; then NULL */
    void (*on_loss)(void *context); /* before the unanswered commands fail */
    void *context;
};

/* What the arguments point to must outlive the result. */
struct redis *redis_new(struct event_base *loop, const struct redis_address *address,
                        struct redis_user user);

/* Fails what is unanswered. */
void redis_free(struct redis *redis);

bool redis_is_up(const struct redis *redis);

#define REDIS_WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* Only while it is up. `callback` may be NULL, and is called later. */
void redis_send(struct redis *redis, const char *const *words, redis_callback *callback,
                void *context);
