/* Turns a tick into tasks. */
#pragma once

#include "tasks/schedule.h"
#include "tasks/tick.h"

/* Makes the tick's record and its tasks. The caller has seen to it that the backlog has room and,
 * unless the cause is TICK_MANUAL, that tick_find gives nothing for that time. */
const struct tick *tick_fire(struct batch *batch, const struct schedule *schedule,
                             enum tick_cause cause, int64_t tick_ms, int64_t run_at_ms);

/* What a tick of that cause does about the tasks of earlier ones. */
enum overlap_policy tick_overlap(const struct schedule *schedule, enum tick_cause cause);

/* Cancels those of the tick's tasks that have not ended. A tick for devices keeps its own. */
void tick_fetch_tasks(struct batch *batch, const struct tick *tick);
void tick_cancel_tasks(struct batch *batch, const struct tick *tick);
