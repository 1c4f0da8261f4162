/* Fires a schedule's ticks as they fall due, by its policies for missed ticks and for overlap. */
#pragma once

#include "tasks/schedule.h"

enum {
    /* A tick that cannot fire within this counts as missed. */
    SCHEDULE_GRACE_MS = 5 * SECOND_MS,

    /* Under `missed: all`, a schedule catches up on this many ticks in a row. */
    SCHEDULE_CATCH_UP_MAX = 10000,
};

/* Sets the ticker's timer by the row. It must follow every change to a schedule. */
void schedule_await(struct batch *batch, struct ticker *ticker, const struct schedule *schedule);

/* Makes the first tick after `after_ms` the next one, and awaits it. */
void schedule_advance(struct batch *batch, struct ticker *ticker, struct schedule *schedule,
                      int64_t after_ms);
