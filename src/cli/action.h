/* An action is a command that asks a server and shows the answer, such as `detent task list`. It
 * is a row of a table: what it takes, what it asks, and what it shows. Each has --json, --url and
 * --data besides. */
#pragma once

#include "cli/argument.h"
#include "cli/view.h"

enum {
    ACTION_ARGUMENTS_MAX = 16
};

struct invocation;

struct action {
    const char *name;
    const char *summary;                                 /* one line, without a full stop */
    const char *details;                                 /* for --help; may be NULL */
    const char *examples;                                /* lines, each indented */
    struct argument arguments[ACTION_ARGUMENTS_MAX + 1]; /* the operands in their order */

    const char *method;
    const char *path;   /* a {field} stands for that argument */
    bool is_repeatable; /* as in struct client_request */
    int64_t wait_ms;    /* likewise, unless a --wait says how long */
    bool sends_key;     /* a random Idempotency-Key */

    /* What it shows, in this order. Any may be NULL. The first two are as view_fill takes them. */
    const char *note; /* on standard error */
    const char *sentence;
    const struct item *record;
    const char *rows; /* the member whose elements the columns show */
    const struct item *columns;

    /* An action with nothing but `rows` and `columns` is a list. It follows `next` if it takes
     * LIMIT_ARGUMENT. */

    /* For one that takes more than that. Gives the exit status. */
    int (*run)(struct invocation *invocation);
};

#define OPERAND(field, usage)             \
    {                                     \
        field, usage, .is_required = true \
    }

#define LIMIT_ARGUMENT                                                                           \
    {                                                                                            \
        "limit", "--limit N", "Show no more than N (default: all)", ARGUMENT_INTEGER, PLACE_NONE \
    }

/* Each is a command's main function. */
int action_run(const struct action *action, int argc, char **argv);

/* Runs the action that argv[1] names. The table ends in an empty row. */
int action_choose(const struct action *actions, int argc, char **argv);
