/* Follows a notification's task to its end. The alerts of one that fails go on together: to the
 * channel's fallback, or else to the next digest of the channel that they were meant for. */
#pragma once

#include "notify/outlet.h"
#include "tasks/task.h"

/* A live notification. */
struct dispatched {
    const struct notification *notification;
    const struct task *task; /* NULL while it is gathered */
    bool is_between_attempts;
};

/* Fetches all that `settle` needs of it. */
struct dispatched settle_get(struct batch *batch, int64_t notification);

/* False once it is no longer live. May bring the outlet's next review forward. */
bool settle(struct batch *batch, struct outlet *outlet, struct dispatched dispatched);

/* Whether the channel has asked to be left alone for now, or is down and not due for a probe. */
bool settle_is_blocked(const struct batch *batch, const struct outlet *outlet);

/* Sends a failed notification to its own channel again. Its shard is the one that the id names. */
struct resend_request {
    struct request request;
    const char *id;
};

extern const struct command_type resend_command;
