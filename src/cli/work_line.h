/* A line to the server that carries one request at a time, without blocking the loop. */
#pragma once

#include "cli/client.h"

struct event_base;

/* Lasts until `done` returns. */
struct work_reply {
    const struct json *answer; /* NULL if the request failed */
    const char *error;         /* why it did */
    struct client_failure failure;
    int64_t sent_us; /* monotonic; whatever the server did, it did after this */
};

typedef void work_done(const struct work_reply *reply, void *context);

/* What it points to is borrowed until `done` is called. */
struct work_post {
    const char *path;
    struct bytes body;
    int64_t delay_ms; /* before it is sent; after a transient failure there is a pause instead */
    int64_t wait_ms;  /* for how long the server may hold it */
    work_done *done;
    void *context;
};

/* Starts a thread. NULL, with *error set, as from client_open. */
struct work_line *work_line_open(struct event_base *loop, const struct client_options *options,
                                 GError **error);

/* No request may be under way. */
void work_line_close(struct work_line *line);

/* Tries once. `done` is called exactly once, later, from the loop, and may post again. */
void work_line_post(struct work_line *line, const struct work_post *post);

/* Makes the request under way end soon, with a transient failure unless it is answered first. */
void work_line_abandon(struct work_line *line);

/* Whether the last request that ran its course found the server busy or away. */
bool work_line_is_down(const struct work_line *line);
