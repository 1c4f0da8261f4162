/* Read a time as digits in base 64. A timer lies on the level of the highest digit in which its
 * time differs from the wheel's, in the slot that this digit names. So every timer on a level is
 * due before any on a higher one, and the lowest occupied slot of the lowest occupied level is the
 * next thing to happen. The wheel jumps straight to that slot's start and spreads its timers over
 * the levels below: a timer moves at most once a level, and an empty year costs nothing. */
#include "model/wheel.h"

#include "base/container.h"

#include <glib.h>

void wheel_init(struct wheel *wheel)
{
    *wheel = (struct wheel){ 0 };
    list_init(&wheel->due);
    for (unsigned level = 0; level < WHEEL_LEVELS; level++)
        for (unsigned slot = 0; slot < WHEEL_SLOTS; slot++)
            list_init(&wheel->slots[level][slot]);
}

static void place(struct wheel *wheel, struct timer *timer)
{
    if (timer->due_ms <= wheel->now_ms) {
        list_append(&wheel->due, &timer->link);
        return;
    }
    int highest_bit = 63 - __builtin_clzll((uint64_t)(timer->due_ms ^ wheel->now_ms));
    int level = highest_bit / WHEEL_SLOT_BITS;
    int64_t slot = (timer->due_ms >> (level * WHEEL_SLOT_BITS)) % WHEEL_SLOTS;
    list_append(&wheel->slots[level][slot], &timer->link);
    wheel->occupied[level] |= UINT64_C(1) << slot;
}

void wheel_set(struct wheel *wheel, struct timer *timer, const struct timer_type *type,
               int64_t due_ms)
{
    timer_cancel(timer);
    timer->type = type;
    timer->due_ms = due_ms;
    place(wheel, timer);
}

/* The slot that comes next, and when it starts; NULL if all are empty. */
static struct link *find_next_slot(struct wheel *wheel, int64_t *start_ms)
{
    for (int level = 0; level < WHEEL_LEVELS; level++) {
        for (uint64_t *bits = &wheel->occupied[level]; *bits; *bits &= *bits - 1) {
            int slot = __builtin_ctzll(*bits);
            if (list_is_empty(&wheel->slots[level][slot]))
                continue;
            int shift = level * WHEEL_SLOT_BITS;
            *start_ms = ((wheel->now_ms >> shift) / WHEEL_SLOTS * WHEEL_SLOTS + slot) << shift;
            return &wheel->slots[level][slot];
        }
    }
    return NULL;
}

static void place_again(struct wheel *wheel, struct link *timers, int64_t span_shift_ms)
{
    for (struct link *link; (link = list_pop(timers));) {
        struct timer *timer = CONTAINER_OF(link, struct timer, link);
        if (timer->type->ends_span)
            timer->due_ms += span_shift_ms;
        place(wheel, timer);
    }
}

/* Places are relative to the wheel's time, so turning it back means placing every timer anew. */
static void rebuild(struct wheel *wheel, int64_t now_ms, int64_t span_shift_ms)
{
    struct link timers;
    list_init(&timers);
    list_append_all(&timers, &wheel->due);

    int64_t start_ms = 0;
    for (struct link *slot; (slot = find_next_slot(wheel, &start_ms));)
        list_append_all(&timers, slot);

    wheel->now_ms = now_ms;
    place_again(wheel, &timers, span_shift_ms);
}

void wheel_step(struct wheel *wheel, int64_t step_ms)
{
    wheel->stepped_ms += step_ms;
    rebuild(wheel, CLAMP(wheel->now_ms + step_ms, 0, wheel->now_ms), step_ms);
}

struct timer *wheel_pop(struct wheel *wheel, int64_t now_ms)
{
    g_assert(now_ms >= 0);
    if (now_ms < wheel->now_ms)
        rebuild(wheel, now_ms, 0);

    while (list_is_empty(&wheel->due)) {
        int64_t start_ms = 0;
        struct link *slot = find_next_slot(wheel, &start_ms);
        if (!slot || start_ms > now_ms) {
            wheel->now_ms = now_ms;
            return NULL;
        }
        wheel->now_ms = start_ms;
        place_again(wheel, slot, 0);
    }
    return CONTAINER_OF(list_pop(&wheel->due), struct timer, link);
}

int64_t wheel_next_ms(struct wheel *wheel)
{
    if (!list_is_empty(&wheel->due))
        return 0;

    int64_t start_ms = WHEEL_NEVER;
    find_next_slot(wheel, &start_ms);
    return start_ms;
}
