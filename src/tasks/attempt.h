/* The record of an attempt that has ended. A task's attempts form a chain from the latest back,
 * so recording one appends a row and touches no index. */
#pragma once

#include "tasks/task.h"

/* How far back a task's history is shown, and a repeated report is recognised. */
enum {
    ATTEMPT_HISTORY_MAX = 1000
};

enum outcome {
    OUTCOME_SUCCESS,
    OUTCOME_ERROR,         /* to be retried */
    OUTCOME_REJECTED,      /* a retry would not help */
    OUTCOME_TIMEOUT,       /* the handler took too long */
    OUTCOME_LEASE_EXPIRED, /* the worker never reported */
    OUTCOME_INTERRUPTED,   /* the server stopped, and never learnt the outcome */
    OUTCOME_DEFERRED,      /* the handler was down, through no fault of the task */
    OUTCOME_CANCELLED,     /* the task was cancelled meanwhile */
};

enum {
    OUTCOME_COUNT = OUTCOME_CANCELLED + 1
};

extern const char *const outcome_names[];

/* What a failed call says of the handler as a whole. */
enum reach {
    REACH_ALIVE,
    REACH_SILENT,  /* it may have done the work, but gave no answer */
    REACH_REFUSED, /* it did not take the work */
    REACH_DOWN,    /* it is known to take no work at all */
};

/* What a worker or a handler says of an attempt. */
struct verdict {
    enum outcome outcome;
    const char *error;      /* may be NULL */
    const char *result;     /* JSON; may be NULL */
    const char *output;     /* what a program printed; may be NULL */
    int64_t retry_after_ms; /* the least wait that the handler asks for */
    enum reach reach;
};

/* The same verdict, with its text in the arena. */
struct verdict verdict_copy(const struct verdict *verdict, struct arena *arena);

struct attempt {
    struct row row;
    int64_t task;     /* its row */
    int64_t previous; /* the row of the attempt before, or 0 */
    int64_t attempt;
    int64_t token;
    int64_t started_ms;
    int64_t ended_ms;
    enum outcome outcome;
    const char *error;
    const char *result;
    const char *output;
};

extern const struct table attempt_table;

/* Records the end of the task's live lease. The caller has leave to change the task. */
const struct attempt *attempt_record(struct batch *batch, struct task *task,
                                     const struct verdict *verdict);

/* The attempt in this row; NULL for row 0, where a chain ends. */
const struct attempt *attempt_get(struct batch *batch, int64_t number);

/* The task's attempt that had this token, or NULL. */
const struct attempt *attempt_find(struct batch *batch, const struct task *task, int64_t token);

/* Fills `history` with up to `count_max` attempts, the latest first, and gives their count. */
size_t attempt_history(struct batch *batch, const struct task *task, const struct attempt **history,
                       size_t count_max);
