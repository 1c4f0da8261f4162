/* One HTTP request, from its arrival to its answer. */
#pragma once

#include "base/arena.h"
#include "model/withdrawal.h"

#include <event2/http.h>

enum {
    CALL_PARAMETERS_MAX = 6
};

struct call {
    struct server *server;
    const struct route *route;
    const struct token *token;         /* the caller's; NULL on a route that needs none */
    const struct device_check *device; /* in place of `token`, if the caller is a device */
    const struct config *config;       /* as it was when the call came; any thread may read it */
    const char *actor;                 /* the one that the token is bound to, or NULL */
    struct evhttp_request *http;
    struct arena arena;
    struct bytes body; /* a long poll gives it up when it is submitted */

    /* From the path, decoded and checked. */
    const char *queue;
    const char *name;
    const char *id;

    /* In the order that the route names them; NULL where the query has none. */
    const char *parameters[CALL_PARAMETERS_MAX];

    struct answer answer;
    const char *content_type; /* NULL for JSON */

    struct request *request;     /* while the engine has it */
    struct long_poll *long_poll; /* NULL unless the call is one */
    struct link poll_link;

    /* The handler's own. `release`, if it is set, is called when the call has its answer. */
    void *state;
    void (*release)(struct call *call);

    /* For a long poll that answers in parts. `take_answer` gets each of the engine's answers as the
     * call's own, and must send it as a part or finish the call. */
    void (*take_answer)(struct call *call);
    void (*on_part_written)(struct call *call);
    bool is_streaming; /* a part has been sent, so nothing can be refused any more */
};
extern const struct problem problem_stopping;

struct call *call_new(struct server *server, struct evhttp_request *http);

/* NULL if the request has no such header. */
const char *call_header(const struct call *call, const char *name);

/* Sets *key to the Idempotency-Key, or to NULL. False, with the refusal in the call's answer, if
 * the header is unfit. */
bool call_read_idempotency_key(struct call *call, const char **key);

/* Every call ends in exactly one of the next three, and must not be used after it. */

/* Sends the call's answer. */
void call_finish(struct call *call);

void call_refuse(struct call *call, const struct problem *problem, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* Sends the engine's answer to the request, which lives in the call's arena. */
void call_submit(struct call *call, struct request *request, const struct command_type *type,
                 unsigned shard);

/* False, with the refusal in the call's answer, if the server is stopping, short of disk, or has
 * too much waiting. What ends work or frees room does not ask. */
bool call_admit_new_work(struct call *call);

/* The same, but only for having too much waiting. */
bool call_admit_waiting(struct call *call);

/* For a request that the rules may keep waiting until its `wait_timer` ends, and that does not
 * point into the body. If the client hangs up, the request is abandoned and its wait is ended.
 * Gives how long it may wait: not past its token's end, and not at all if too much is waiting. */
int64_t call_begin_long_poll(struct call *call, int64_t wait_ms, struct timer *wait_timer);

/* Ends a long poll's wait, and refuses it whatever the engine answers. */
void call_cut_off(struct call *call, const struct problem *problem, const char *detail);

/* Sends the answer's body as the next part of a stream. `on_written` must then submit the request
 * again or finish the call. If the stream cannot go on, the call is finished instead. */
void call_send_part(struct call *call, const char *content_type,
                    void (*on_written)(struct call *call));
void call_submit_again(struct call *call);

/* For a server that is stopping, since no stream would end by itself. */
void call_end_streams(struct server *server);

/* False, with the refusal in the call's answer, while too many answers wait for slow clients. */
bool call_admit_large_answer(struct call *call);
