/* hiredis writes the commands and reads the replies. The socket is libevent's, since hiredis's own
 * looks names up on the caller's thread. */
#include "server/redis.h"

#include "base/container.h"
#include "base/log.h"
#include "server/workers.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <glib.h>
#include <hiredis/hiredis.h>
#include <netdb.h>
#include <netinet/tcp.h>

enum {
    PATIENCE_US = 500000,

    /* No reply that is asked for is nearly as long, so this is not Redis. */
    UNREAD_BYTES_MAX = 65536,
};

static const struct timeval retry_delay = { .tv_sec = 1 };

const bool redis_is_built_in = true;

struct awaited {
    struct link link;
    int64_t deadline_us;
    redis_callback *callback;
    void *context;
};

struct redis {
    struct event_base *loop;
    const struct redis_address *address;
    struct redis_user user;

    struct workers *resolver;
    struct job look_up;
    struct addrinfo *found;
    int look_up_status;
    unsigned attempt_count;
    struct event *retry;

    struct bufferevent *socket; /* NULL between connections */
    redisReader *reader;
    size_t unread_bytes; /* since the last whole reply */
    struct link awaited;
    struct event *watchdog;
    bool is_up;
    bool is_outage_logged;
    bool is_closing;
};

static void hang_up(struct redis *redis)
{
    g_clear_pointer(&redis->socket, bufferevent_free);
    g_clear_pointer(&redis->reader, redisReaderFree);
    event_del(redis->watchdog);
    if (redis->is_up) {
        redis->is_up = false;
        redis->user.on_loss(redis->user.context);
    }
    for (struct link *link; (link = list_pop(&redis->awaited));) {
        g_autofree struct awaited *awaited = CONTAINER_OF(link, struct awaited, link);
        if (awaited->callback)
            awaited->callback((struct redis_reply){ .has_failed = true }, awaited->context);
    }
}

static void fail(struct redis *redis, const char *cause)
{
    if (!redis->is_outage_logged)
        log_warning("Redis cannot be used, so orders go straight to the store", "cause", cause);
    redis->is_outage_logged = true;
    hang_up(redis);
    evtimer_add(redis->retry, &retry_delay);
}

static void watch_for(struct redis *redis, int64_t time_us)
{
    evtimer_add(redis->watchdog, &((struct timeval){ .tv_usec = time_us }));
}

static void check_deadline(G_GNUC_UNUSED evutil_socket_t descriptor, G_GNUC_UNUSED short events,
                           void *context)
{
    struct redis *redis = context;
    if (list_is_empty(&redis->awaited))
        return;

    const struct awaited *oldest = CONTAINER_OF(redis->awaited.next, struct awaited, link);
    int64_t left_us = oldest->deadline_us - g_get_monotonic_time();
    if (left_us > 0)
        watch_for(redis, left_us);
    else
        fail(redis, "it did not answer in time");
}

void redis_send(struct redis *redis, const char *const *words, redis_callback *callback,
                void *context)
{
    char *command = NULL;
    int word_count = (int)g_strv_length((char **)words);
    size_t length =
        (size_t)redisFormatCommandArgv(&command, word_count, (const char **)words, NULL);
    g_assert(command);
    bufferevent_write(redis->socket, command, length);
    redisFreeCommand(command);

    struct awaited *awaited = g_new(struct awaited, 1);
    *awaited = (struct awaited){ .deadline_us = g_get_monotonic_time() + PATIENCE_US,
                                 .callback = callback,
                                 .context = context };
    list_append(&redis->awaited, &awaited->link);
    if (!evtimer_pending(redis->watchdog, NULL))
        watch_for(redis, PATIENCE_US);
}

/* An error's text may quote the command, and so the password. Its first word is a code. */
static void fail_by_reply(struct redis *redis, const char *error)
{
    g_autofree char *cause =
        g_strdup_printf("it answered %.*s", (int)MIN(strcspn(error, " "), 32), error);
    fail(redis, cause);
}

static void take_reply(struct redis *redis, const redisReply *reply)
{
    if (reply->type == REDIS_REPLY_ERROR) {
        fail_by_reply(redis, reply->str);
        return;
    }
    if (list_is_empty(&redis->awaited)) {
        fail(redis, "it answered what was not asked");
        return;
    }
    g_autofree struct awaited *awaited =
        CONTAINER_OF(list_pop(&redis->awaited), struct awaited, link);
    if (awaited->callback)
        awaited->callback((struct redis_reply){ .is_integer = reply->type == REDIS_REPLY_INTEGER,
                                                .integer = reply->integer },
                          awaited->context);
}

static void on_input(struct bufferevent *socket, void *context)
{
    struct redis *redis = context;
    struct evbuffer *input = bufferevent_get_input(socket);
    size_t length = evbuffer_get_length(input);
    redisReaderFeed(redis->reader, (const char *)evbuffer_pullup(input, -1), length);
    evbuffer_drain(input, length);
    redis->unread_bytes += length;

    while (redis->reader) {
        void *reply = NULL;
        if (redisReaderGetReply(redis->reader, &reply) != REDIS_OK ||
            (!reply && redis->unread_bytes > UNREAD_BYTES_MAX))
            fail(redis, "its answer is not in Redis's protocol");
        if (!reply)
            return;
        redis->unread_bytes = 0;
        take_reply(redis, reply);
        freeReplyObject(reply);
    }
}

static void on_event(struct bufferevent *socket, short events, void *redis)
{
    if (events & BEV_EVENT_CONNECTED)
        setsockopt(bufferevent_getfd(socket), IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
    else
        fail(redis, events & BEV_EVENT_EOF ? "it hung up" : g_strerror(errno));
}

static void on_greeted(struct redis_reply reply, void *context)
{
    struct redis *redis = context;
    if (reply.has_failed)
        return;
    log_info("Redis is in use");
    redis->is_up = true;
    redis->is_outage_logged = false;
}

/* It ends in a write, so that a replica or a full server never counts as up. */
static void greet(struct redis *redis)
{
    const struct redis_address *address = redis->address;
    if (address->user)
        redis_send(redis, REDIS_WORDS("AUTH", address->user, address->password), NULL, NULL);
    else if (address->password)
        redis_send(redis, REDIS_WORDS("AUTH", address->password), NULL, NULL);

    g_autofree char *database = g_strdup_printf("%" G_GINT64_FORMAT, address->database);
    if (address->database != 0)
        redis_send(redis, REDIS_WORDS("SELECT", database), NULL, NULL);
    for (const char *const *script = redis->user.scripts; *script; script++)
        redis_send(redis, REDIS_WORDS("SCRIPT", "LOAD", *script), NULL, NULL);
    redis_send(redis, REDIS_WORDS("SET", "order:probe", "", "PX", "1"), on_greeted, redis);
}

/* A name may have addresses that nothing listens on, so the attempts take them in turn. */
static const struct addrinfo *choose_address(struct redis *redis)
{
    unsigned count = 1;
    for (const struct addrinfo *other = redis->found->ai_next; other; other = other->ai_next)
        count++;
    const struct addrinfo *chosen = redis->found;
    for (unsigned skipped = redis->attempt_count++ % count; skipped > 0; skipped--)
        chosen = chosen->ai_next;
    return chosen;
}

static void open_connection(struct redis *redis, const struct addrinfo *peer)
{
    redis->reader = redisReaderCreate();
    redis->unread_bytes = 0;
    redis->socket = bufferevent_socket_new(redis->loop, -1, BEV_OPT_CLOSE_ON_FREE);
    bufferevent_setcb(redis->socket, on_input, NULL, on_event, redis);
    bufferevent_enable(redis->socket, EV_READ);
    if (bufferevent_socket_connect(redis->socket, peer->ai_addr, (int)peer->ai_addrlen) != 0)
        fail(redis, g_strerror(errno));
    else if (redis->socket)
        greet(redis);
}

static void look_up(void *context)
{
    struct redis *redis = context;
    g_autofree char *port = g_strdup_printf("%d", redis->address->port);
    redis->look_up_status =
        getaddrinfo(redis->address->host, port, &(struct addrinfo){ .ai_socktype = SOCK_STREAM },
                    &redis->found);
}

static void on_looked_up(void *context)
{
    struct redis *redis = context;
    if (!redis->is_closing && redis->look_up_status != 0)
        fail(redis, gai_strerror(redis->look_up_status));
    else if (!redis->is_closing)
        open_connection(redis, choose_address(redis));
    g_clear_pointer(&redis->found, freeaddrinfo);
}

static void try_again(G_GNUC_UNUSED evutil_socket_t descriptor, G_GNUC_UNUSED short events,
                      void *context)
{
    struct redis *redis = context;
    redis->look_up = (struct job){ .work = look_up, .finish = on_looked_up, .context = redis };
    workers_run(redis->resolver, &redis->look_up);
}

struct redis *redis_new(struct event_base *loop, const struct redis_address *address,
                        struct redis_user user)
{
    struct redis *redis = g_new(struct redis, 1);
    *redis = (struct redis){
        .loop = loop,
        .address = address,
        .user = user,
        .resolver = workers_new(loop, 1),
        .retry = evtimer_new(loop, try_again, redis),
        .watchdog = evtimer_new(loop, check_deadline, redis),
    };
    list_init(&redis->awaited);
    try_again(-1, 0, redis);
    return redis;
}

void redis_free(struct redis *redis)
{
    redis->is_closing = true;
    workers_free(redis->resolver);
    hang_up(redis);
    event_free(redis->watchdog);
    event_free(redis->retry);
    g_free(redis);
}

bool redis_is_up(const struct redis *redis)
{
    return redis->is_up;
}
