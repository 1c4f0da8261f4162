/* A schedule as it is stored, and the little of it that stays in memory.
 *
 * Its row belongs to the shard of its queue, so that one commit makes a tick's tasks and moves
 * `next_ms` on. A name therefore does not tell the shard, and is looked up among all that this
 * engine holds. Whoever changes a schedule touches its queue, which puts that shard under the
 * batch's fence. */
#pragma once

#include "tasks/schedule_requests.h"

struct schedule {
    struct row row;
    const char *name;
    struct schedule_spec spec;
    int64_t is_from_file;
    int64_t is_paused;
    int64_t next_ms;     /* the first tick that is not dealt with; 0 if paused or ended */
    int64_t late_count;  /* the ticks that it has caught up on since it fell behind */
    int64_t last_ms;     /* the last tick that came by itself and made tasks, or 0 */
    int64_t last_tick;   /* that tick's row, or 0; only while the queue is the same */
    const char *trouble; /* why this server cannot tell its times; mostly NULL */
    int64_t created_ms;
    int64_t updated_ms;
};

extern const struct table schedule_table;

struct ticker {
    char *name;
    int64_t number; /* of its row */
    unsigned shard;
    bool is_from_file;
    size_t weight_bytes; /* of a tick */
    struct timing timing;
    char *trouble; /* if this is set, the timing cannot be used */
    struct timer timer;
};

/* The state of the schedules feature. */
struct schedules {
    const struct schedule_settings *settings;
    GHashTable *tickers; /* by name */

    /* The weight of the ticks that were let through in one millisecond. */
    int64_t spent_at_ms;
    size_t spent_bytes;
};

struct schedules *schedules_new(const struct schedule_settings *settings);
void schedules_free(struct schedules *schedules);
struct schedules *schedules_of(const struct batch *batch);
void schedules_forget(struct schedules *schedules, shard_set shards);

/* Replaces any ticker of that name. The new one's timer is not set. */
struct ticker *ticker_new(struct schedules *schedules, const struct schedule *schedule);

/* NULL if there is none, or if its shard is not loaded. */
struct ticker *ticker_find(const struct batch *batch, const char *name);

/* Like rows_find, this gives NULL both for no such schedule and for one that is not fetched yet. */
const struct schedule *schedule_find(struct batch *batch, const char *name);

/* As schedule_find, but refuses the request if there is no such schedule that serves. */
const struct schedule *schedule_require(struct batch *batch, struct request *request,
                                        const char *name);

/* What the configuration says of that name, or NULL. */
const struct schedule_spec *schedule_in_file(const struct batch *batch, const char *name);

/* Whether the configuration leaves the schedule as it is. */
bool schedule_agrees_with_file(const struct batch *batch, const struct schedule *schedule);

/* Gives leave to change the row. */
struct schedule *schedule_change(struct batch *batch, const struct schedule *schedule);

void schedule_write_json(const struct schedule *schedule, GString *out);
void timing_spec_put_json(const struct timing_spec *timing, GString *out);
