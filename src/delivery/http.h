/* Posts JSON to endpoints, without ever blocking the loop.
 *
 * The program must have called curl_global_init, and must ignore SIGPIPE. A client belongs to the
 * thread that runs its loop. */
#pragma once

#include "delivery/capture.h"
#include "delivery/endpoint.h"

#include <stdbool.h>
#include <stdint.h>

struct event_base;

enum {
    HTTP_ANSWER_BODY_BYTES_MAX = 4096,

    /* With this many of a URL's name look-ups stuck past their timeout, it gets no further one. */
    HTTP_STUCK_LOOKUPS_MAX = 4,
};

/* What it points to is borrowed until `done` is called. */
struct http_post {
    const struct endpoint *endpoint;
    const char *webhook_id; /* without control characters; NULL for no Standard Webhooks headers */
    struct bytes body;
    int64_t timeout_ms;     /* for all of it: look-up, connection, request and answer */
    const char *url;        /* the endpoint's with something added, or NULL for just that */
    struct capture capture; /* of the answer's body */
};

/* Lasts until `done` returns. */
struct http_answer {
    int status; /* 0 if no complete answer came */
    bool timed_out;
    bool is_unsent;         /* nothing of the request has left */
    int64_t retry_after_ms; /* 0 if the answer names no wait */
    const char *error;      /* why none came, or NULL; holds no part of the URL */
    struct bytes body;      /* its first HTTP_ANSWER_BODY_BYTES_MAX */
};

typedef void http_done(const struct http_answer *answer, void *context);

struct http_client *http_client_new(struct event_base *loop);

/* Aborts the calls in flight, without calling their `done`. */
void http_client_free(struct http_client *client);

/* `done` is called exactly once, later, from the loop. It may post, but not free the client. */
void http_client_post(struct http_client *client, const struct http_post *post, http_done *done,
                      void *context);
