/* A task as it is stored.
 *
 * Its row is narrow, because every change rewrites it and every restart reads it. The payload has
 * a table of its own, under the same row number. */
#pragma once

#include "model/batch.h"

enum {
    TASK_ID_BYTES_MAX = 255, /* a key's too */
    TASK_PAYLOAD_BYTES_MAX = 1 * MIB,
    TASK_RESULT_BYTES_MAX = 64 * KIB,
    TASK_ERROR_BYTES_MAX = 8 * KIB,
    TASK_OUTPUT_BYTES_MAX = 16 * KIB,
};

enum task_status {
    TASK_PENDING,
    TASK_RUNNING,
    TASK_SUCCESS,
    TASK_FAILED,
    TASK_RETRY_NOT_NEEDED,
    TASK_CANCELLED,
};

enum {
    TASK_STATUS_COUNT = TASK_CANCELLED + 1
};

extern const char *const task_status_names[];

enum task_holder {
    HOLDER_WORKER,
    HOLDER_ENDPOINT, /* a handler that the server calls */
    HOLDER_PROGRAM,  /* a handler that the server runs */
};

/* Where a task that a schedule made comes from. Zeroed for any other task. */
struct tick_origin {
    const char *schedule;
    int64_t tick_ms;  /* the time that the schedule named */
    int64_t tick_row; /* of the record that gathers the tick's outcome */
    int64_t index;    /* among the tick's tasks, from 0 */
    int64_t total;
    const char *device; /* JSON; in place of those two, in a tick for devices */
};

/* The row is live until the task has ended, and holds neither a lease nor its key. */
struct task {
    struct row row;
    const char *queue;
    const char *id;
    enum task_status status;
    int64_t priority;
    const char *task_key; /* may be NULL */
    int64_t run_at_ms;    /* as first asked for */
    int64_t due_ms;       /* of the next attempt, or the end of the lease */
    int64_t leased_ms;    /* when the live lease began; 0 without one */
    int64_t ttl_ms;       /* of the latest lease, from its grant or extension */
    int64_t token;        /* of the latest lease */
    int64_t attempt;      /* how many have begun */
    int64_t retries;      /* how many are used up */
    int64_t max_retries;
    int64_t interruptions;   /* attempts that the server itself cut short */
    int64_t has_begun;       /* it has had an attempt since it was made or retried by hand */
    int64_t is_strict;       /* as in struct task_spec */
    enum task_holder holder; /* of the latest lease */
    int64_t last_attempt;    /* the row of the latest one that has ended, or 0 */
    int64_t created_ms;
    int64_t ended_ms;
    int64_t nonce;
    int64_t payload_bytes;
    struct tick_origin origin;
};

struct task_payload {
    struct row row;
    const char *payload; /* JSON, as it came in */
};

extern const struct table task_table;
extern const struct table task_payload_table;

/* Like rows_find, this gives NULL both for no such task and for one that is not fetched yet. */
const struct task *task_find(struct batch *batch, const char *queue, const char *id);

const char *task_payload(struct batch *batch, int64_t task_number);

static inline bool task_status_has_ended(enum task_status status)
{
    return status != TASK_PENDING && status != TASK_RUNNING;
}

static inline bool task_status_has_failed(enum task_status status)
{
    return status == TASK_FAILED || status == TASK_RETRY_NOT_NEEDED;
}

/* Whether it has failed, and still keeps the later tasks of its key waiting. */
static inline bool task_holds_back(const struct task *task)
{
    return task->is_strict && task_status_has_failed(task->status);
}

/* A cancelled task can still hold a lease. */
static inline bool task_is_leased(const struct task *task)
{
    return task->leased_ms != 0;
}
