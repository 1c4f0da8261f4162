/* Runs programs as handlers, without ever blocking the loop, and leaves none of them behind.
 *
 * Each run has a process group of its own. The group is ended at the run's deadline even if the
 * caller is frozen, and at once if the caller dies. A pool belongs to the thread of its loop. */
#pragma once

#include "delivery/capture.h"
#include "tasks/attempt.h"

struct event_base;

enum {
    EXEC_KILL_GRACE_MS = 5000, /* between TERM and KILL */
    EXEC_COMMAND_BYTES_MAX = 64 * KIB,
};

/* What it points to is borrowed until `done` is called. */
struct exec_call {
    const char *const *command; /* the program and its arguments, then NULL */
    struct bytes input;
    int64_t timeout_ms;
    int64_t lease_ends_us;  /* monotonic; the group is killed then, without grace. 0 for never. */
    const char *folder;     /* to run in; NULL for the caller's, as it was when the pool was made */
    struct capture capture; /* of standard output, which the verdict's `output` then lacks */
};

/* The verdict lasts until this returns. It may start and stop runs, but not free the pool. */
typedef void exec_done(const struct verdict *verdict, void *context);

/* Forks, so call it while the process is small. Programs get only those variables of the
 * environment that hold no secret, such as PATH and LANG. NULL, with *error set, on failure. */
struct exec_pool *exec_pool_new(struct event_base *loop, GError **error);

/* The same, but programs get a copy of `environment`. */
struct exec_pool *exec_pool_new_with_environment(struct event_base *loop, char **environment,
                                                 GError **error);

/* Kills and reaps every process, without calling `done`. */
void exec_pool_free(struct exec_pool *pool);

/* `done` is called exactly once, later, from the loop, when the whole group is gone. The result
 * lasts until then. */
struct exec_process *exec_start(struct exec_pool *pool, const struct exec_call *call,
                                exec_done *done, void *context);

/* Ends the group with TERM, and with KILL after `grace_ms` or EXEC_KILL_GRACE_MS, if that is less.
 * `done` still follows, with OUTCOME_CANCELLED unless the program had ended before. Only the first
 * call counts. */
void exec_stop(struct exec_process *process, int64_t grace_ms);

/* Moves the call's `lease_ends_us`, unless the run has been stopped. */
void exec_extend(struct exec_process *process, int64_t lease_ends_us);

/* Whether a call with that folder would find a file to execute under the program's name. */
bool exec_can_find(const char *program, const char *folder);
