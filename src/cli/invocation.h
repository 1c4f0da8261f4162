/* One run of an action: makes its requests from its arguments, and shows the answers. */
#pragma once

#include "cli/action.h"
#include "cli/client.h"

struct invocation {
    const struct action *action;
    struct argument_value values[ACTION_ARGUMENTS_MAX]; /* zero where none was given */
    bool is_json;
    struct client *client;
    struct arena arena;
    int exit_status; /* for the request that failed */
};

/* Does all that the action's row says, and gives the exit status. */
int invocation_run(struct invocation *invocation);

/* The rest is for an action's own `run`. */

/* NULL if that argument was not given. */
const char *invocation_value(const struct invocation *invocation, const char *field);

/* Replaces an argument's text for the requests that follow. */
void invocation_set_text(struct invocation *invocation, const char *field, const char *text);

struct step {
    const char *method;
    const char *path;
    const char *before; /* the `next` of the step before, or NULL */
    int64_t limit;      /* 0 for the server's own */
};

/* Sends the arguments that way. The answer lasts until the next one. NULL if it failed: then the
 * user has been told, and `exit_status` is set. */
const struct json *invocation_ask(struct invocation *invocation, struct step step);

/* The answer's `next`, which lasts as long as the invocation; NULL after the last step. */
const char *invocation_next(struct invocation *invocation, const struct json *answer);

/* The answer's count of that name; 0 if it has none. */
int64_t invocation_count(const struct json *answer, const char *member);

void invocation_show(const struct invocation *invocation, const struct json *answer);
