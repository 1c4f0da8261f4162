/* A schedule's `next_ms` moves on only in the commit that records the ticks before it, so a crash
 * neither loses nor repeats one, and a clock that is set back finds nothing due. Each time also has
 * a key in the table of ticks, which covers the rest: a backfill that came first, and a schedule
 * that starts afresh from a clock that was set back. */
#include "tasks/schedule_clock.h"

#include "base/container.h"
#include "tasks/queue.h"
#include "tasks/tick_fire.h"

enum {
    TURN_TICKS_MAX = 64,

    /* When many schedules are due at once, each batch takes about this much of them. */
    BATCH_BYTES_MAX = 4 * MIB,

    RETRY_MS = SECOND_MS,
};

/* What a schedule that is due does in one turn. */
struct plan {
    int64_t missed_ms; /* the last of the ticks, from `next_ms` on, that do not fire; or 0 */
    int64_t ticks_ms[TURN_TICKS_MAX];
    size_t tick_count;
    enum tick_cause cause;
};

static bool is_on_time(const struct timing *timing, const struct schedule *schedule, int64_t now_ms)
{
    return schedule->late_count == 0 && now_ms - schedule->next_ms <= SCHEDULE_GRACE_MS &&
           timing_next_ms(timing, schedule->next_ms) > now_ms;
}

static struct plan plan_catching_up(const struct timing *timing, const struct schedule *schedule,
                                    int64_t now_ms)
{
    size_t count_max = (size_t)MIN(TURN_TICKS_MAX, SCHEDULE_CATCH_UP_MAX - schedule->late_count);
    struct plan plan = { .cause = TICK_LATE };
    for (int64_t tick_ms = schedule->next_ms; tick_ms <= now_ms && plan.tick_count < count_max;
         tick_ms = timing_next_ms(timing, tick_ms))
        plan.ticks_ms[plan.tick_count++] = tick_ms;
    return plan;
}

static struct plan plan_turn(const struct timing *timing, const struct schedule *schedule,
                             int64_t now_ms)
{
    int64_t first_ms = schedule->next_ms;
    if (is_on_time(timing, schedule, now_ms))
        return (struct plan){ .ticks_ms = { first_ms }, .tick_count = 1, .cause = TICK_ON_TIME };
    if (schedule->spec.missed == MISSED_ALL && schedule->late_count < SCHEDULE_CATCH_UP_MAX)
        return plan_catching_up(timing, schedule, now_ms);

    int64_t last_ms = timing_last_ms(timing, first_ms, now_ms);
    if (schedule->spec.missed == MISSED_SKIP)
        return (struct plan){ .missed_ms = last_ms };
    return (struct plan){
        .missed_ms = last_ms > first_ms ? timing_last_ms(timing, first_ms, last_ms - 1) : 0,
        .ticks_ms = { last_ms },
        .tick_count = 1,
        .cause = TICK_LATE,
    };
}

/* Of a tick for devices, each device is skipped by itself. The whole is in the way only until it
 * is past half of them, which keeps slow ones from piling up. */
static bool is_in_the_way(const struct tick *tick)
{
    if (tick->devices)
        return tick->walk == TICK_WALK_OPEN && 2 * tick_met_count(tick) <= tick->device_count;
    return tick->status == TICK_RUNNING;
}

static const struct tick *last_tick_of(struct batch *batch, const struct schedule *schedule)
{
    return schedule->last_tick ? rows_get(&batch->rows, &tick_table, schedule->last_tick) : NULL;
}

/* It ends before the next tick, so that jitter never changes the order of two. */
static int64_t draw_jitter_ms(struct batch *batch, const struct timing *timing,
                              const struct schedule *schedule, int64_t tick_ms)
{
    if (schedule->spec.jitter_ms == 0)
        return 0;
    int64_t gap_ms = timing_next_ms(timing, tick_ms) - tick_ms;
    return rng_between(&batch->rng, 0, MIN(schedule->spec.jitter_ms, gap_ms - 1));
}

static void record_unfired(struct batch *batch, const struct schedule *schedule, struct tick draft)
{
    draft.schedule = schedule->name;
    draft.queue = schedule->spec.queue;
    tick_record(batch, draft);
}

static void take_tick(struct batch *batch, const struct timing *timing, struct schedule *schedule,
                      enum tick_cause cause, int64_t tick_ms)
{
    if (tick_find(batch, schedule->name, tick_ms))
        return;

    const struct tick *last = last_tick_of(batch, schedule);
    bool overlaps = last && is_in_the_way(last);
    if (overlaps && tick_overlap(schedule, cause) == OVERLAP_SKIP) {
        record_unfired(batch, schedule,
                       (struct tick){ .tick_ms = tick_ms, .cause = cause, .status = TICK_SKIPPED });
        return;
    }
    if (overlaps && tick_overlap(schedule, cause) == OVERLAP_REPLACE)
        tick_cancel_tasks(batch, last);

    int64_t run_at_ms = tick_ms + draw_jitter_ms(batch, timing, schedule, tick_ms);
    schedule->last_tick = tick_fire(batch, schedule, cause, tick_ms, run_at_ms)->row.number;
    schedule->last_ms = tick_ms;
}

/* False once the ticks of this millisecond make a full batch. */
static bool spend(struct batch *batch, const struct ticker *ticker)
{
    struct schedules *schedules = schedules_of(batch);
    if (schedules->spent_at_ms != batch->now_ms) {
        schedules->spent_at_ms = batch->now_ms;
        schedules->spent_bytes = 0;
    }
    if (schedules->spent_bytes >= BATCH_BYTES_MAX)
        return false;
    schedules->spent_bytes += ticker->weight_bytes;
    return true;
}

static bool has_room(const struct batch *batch, const struct schedule *schedule)
{
    return tasks_room(tasks_of(batch)) >= (size_t)schedule->spec.shards;
}

static void carry_out(struct batch *batch, struct ticker *ticker, struct schedule *schedule,
                      const struct plan *plan)
{
    int64_t done_ms = plan->missed_ms;
    if (plan->missed_ms != 0)
        record_unfired(batch, schedule,
                       (struct tick){ .tick_ms = schedule->next_ms,
                                      .until_ms = plan->missed_ms,
                                      .cause = TICK_LATE,
                                      .status = TICK_MISSED });

    /* The first tick has been allowed for already. */
    for (size_t i = 0; i < plan->tick_count; i++) {
        if (i > 0 && !(has_room(batch, schedule) && spend(batch, ticker)))
            break;
        done_ms = plan->ticks_ms[i];
        take_tick(batch, &ticker->timing, schedule, plan->cause, done_ms);
        schedule->late_count++;
    }
    schedule_advance(batch, ticker, schedule, done_ms);
}

struct turn {
    struct command command;
    const char *name;
};

/* NULL if this batch has changed the schedule since its timer ran out. That has set the timer
 * again if it should be, and the rows that were fetched may no longer be the right ones. */
static const struct schedule *find_due(struct batch *batch, const struct turn *turn)
{
    const struct schedule *schedule = schedule_find(batch, turn->name);
    bool is_due =
        schedule && schedule->next_ms != 0 && !timer_is_set(&ticker_find(batch, turn->name)->timer);
    return is_due ? schedule : NULL;
}

static void fetch_turn(struct batch *batch, void *command)
{
    const struct schedule *schedule = find_due(batch, command);
    const struct ticker *ticker = schedule ? ticker_find(batch, schedule->name) : NULL;
    if (!ticker || ticker->trouble)
        return;

    struct plan plan = plan_turn(&ticker->timing, schedule, batch->now_ms);
    for (size_t i = 0; i < plan.tick_count; i++)
        tick_find(batch, schedule->name, plan.ticks_ms[i]);
    const struct tick *last = last_tick_of(batch, schedule);
    if (last && schedule->spec.overlap == OVERLAP_REPLACE)
        tick_fetch_tasks(batch, last);
}

static void put_off(struct batch *batch, struct ticker *ticker, int64_t delay_ms)
{
    wheel_set(&batch->wheel, &ticker->timer, ticker->timer.type, batch->now_ms + delay_ms);
}

static void apply_turn(struct batch *batch, void *command)
{
    const struct schedule *schedule = find_due(batch, command);
    if (!schedule)
        return;

    struct ticker *ticker = ticker_find(batch, schedule->name);
    if (ticker->trouble) {
        schedule_change(batch, schedule)->trouble = arena_text(&batch->arena, ticker->trouble);
    } else if (schedule->next_ms > batch->now_ms) {
        schedule_await(batch, ticker, schedule); /* it was put off, and the clock was set back */
    } else if (!schedule_agrees_with_file(batch, schedule) || !has_room(batch, schedule)) {
        /* The file takes effect only when all shards are loaded, and a full backlog pauses its
         * sources. Ticks that pass meanwhile are missed ones. */
        put_off(batch, ticker, RETRY_MS);
    } else {
        struct plan plan = plan_turn(&ticker->timing, schedule, batch->now_ms);
        carry_out(batch, ticker, schedule_change(batch, schedule), &plan);
    }
}

static void become_due(struct batch *batch, struct timer *timer)
{
    static const struct command_type type = { fetch_turn, apply_turn };
    struct ticker *ticker = CONTAINER_OF(timer, struct ticker, timer);
    if (!shards_contain(batch->serving, ticker->shard) || !spend(batch, ticker)) {
        put_off(batch, ticker, 1);
        return;
    }
    struct turn *turn = batch_follow(batch, &type, ticker->shard, sizeof *turn);
    turn->name = arena_text(&batch->arena, ticker->name);
}

void schedule_await(struct batch *batch, struct ticker *ticker, const struct schedule *schedule)
{
    static const struct timer_type type = { .expire = become_due };
    if (schedule->next_ms == 0)
        timer_cancel(&ticker->timer);
    else
        wheel_set(&batch->wheel, &ticker->timer, &type, schedule->next_ms);
}

void schedule_advance(struct batch *batch, struct ticker *ticker, struct schedule *schedule,
                      int64_t after_ms)
{
    int64_t next_ms = timing_next_ms(&ticker->timing, after_ms);
    schedule->next_ms = next_ms == CRON_NEVER ? 0 : next_ms;
    schedule->trouble = NULL;
    if (next_ms > batch->now_ms)
        schedule->late_count = 0;
    schedule_await(batch, ticker, schedule);
}
