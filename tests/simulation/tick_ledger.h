/* What an observer can know of a schedule's ticks: each fires once, or is on record as skipped or
 * missed, and its tasks run. */
#pragma once

#include "stamp.h"
#include "view.h"

struct tick_ledger {
    struct world *world;
    const char *name;
    int64_t period_ms; /* it ticks at the multiples of this */
    bool may_miss;
    bool may_skip;

    int64_t first_ms; /* it has not been paused since this was its next tick; 0 if unknown */
    bool was_paused;
    int64_t manual_count; /* of the runs by hand that were acknowledged */

    GHashTable *ticks;    /* by their time, as text */
    GPtrArray *in_order;  /* the same, as they were first heard of */
    GHashTable *task_ids; /* a set */
};

void tick_ledger_init(struct tick_ledger *ledger, struct world *world, const char *name);

/* Of a call of the handler. */
void tick_ledger_see_task(struct tick_ledger *ledger, const struct json *task);

/* Takes the whole history, once all of its ticks have ended. The schedule has dealt with every tick
 * before `end_ms`. */
void tick_ledger_audit(struct tick_ledger *ledger, const GPtrArray *history, int64_t end_ms);
