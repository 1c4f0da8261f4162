/* A hierarchical timing wheel with a tick of 1 ms. Adding and cancelling are O(1). The caller owns
 * the timers, and says what time it is. */
#pragma once

#include "base/list.h"

#include <stdint.h>

struct batch;
struct timer;

struct timer_type {
    void (*expire)(struct batch *batch, struct timer *timer);

    /* The timer ends a span, such as a lease, and not at a time of day. When the clock is set,
     * the timer moves with it, so that the span keeps its length. */
    bool ends_span;
};

/* Zeroed before its first use. */
struct timer {
    struct link link;
    int64_t due_ms;
    const struct timer_type *type;
};

enum {
    WHEEL_SLOT_BITS = 6,
    WHEEL_SLOTS = 1 << WHEEL_SLOT_BITS,
    WHEEL_LEVELS = 11, /* enough for any 63-bit time */
};

struct wheel {
    int64_t now_ms;
    int64_t stepped_ms; /* the sum of the clock's steps */
    struct link due;
    uint64_t occupied[WHEEL_LEVELS]; /* a bit may outlast its slot's last timer */
    struct link slots[WHEEL_LEVELS][WHEEL_SLOTS];
};

#define WHEEL_NEVER INT64_MAX

void wheel_init(struct wheel *wheel);

/* Moves the timer if it is already set. */
void wheel_set(struct wheel *wheel, struct timer *timer, const struct timer_type *type,
               int64_t due_ms);

static inline bool timer_is_set(const struct timer *timer)
{
    return timer->link.next != NULL;
}

/* Does nothing to a timer that is not set. */
static inline void timer_cancel(struct timer *timer)
{
    list_remove(&timer->link);
}

/* Takes out one timer that is due at `now_ms`, or gives NULL. The time may be far ahead of the
 * last call's, or behind it. */
struct timer *wheel_pop(struct wheel *wheel, int64_t now_ms);

/* When to call wheel_pop next: never after the first timer is due. WHEEL_NEVER without timers. */
int64_t wheel_next_ms(struct wheel *wheel);

/* The clock was set forward or back by `step_ms`. O(timers). */
void wheel_step(struct wheel *wheel, int64_t step_ms);
