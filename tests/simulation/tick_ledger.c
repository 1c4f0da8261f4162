#include "tick_ledger.h"

#include "base/timestamp.h"

/* All that is known of one time. */
struct tick_tally {
    struct timestamp_text time;
    int64_t fired_count;   /* other than by hand */
    int64_t handled_count; /* the times that the schedule itself fired, skipped or missed it */
    int64_t task_count;    /* by the records */
    int64_t cancelled_count;
    int64_t called_count; /* of different tasks, by the handler */
};

void tick_ledger_init(struct tick_ledger *ledger, struct world *world, const char *name)
{
    *ledger = (struct tick_ledger){ .world = world, .name = name };
    ledger->ticks = world_new_index(world);
    ledger->in_order = world_new_array(world);
    ledger->task_ids = world_new_index(world);
}

static struct tick_tally *tally_of(struct tick_ledger *ledger, int64_t tick_ms)
{
    struct timestamp_text time = timestamp_format(tick_ms);
    struct tick_tally *tally = g_hash_table_lookup(ledger->ticks, time.text);
    if (!tally) {
        tally = WORLD_NEW(ledger->world, struct tick_tally);
        tally->time = time;
        g_hash_table_insert(ledger->ticks, tally->time.text, tally);
        g_ptr_array_add(ledger->in_order, tally);
    }
    return tally;
}

void tick_ledger_see_task(struct tick_ledger *ledger, const struct json *task)
{
    int64_t tick_ms = view_time(task, "tick");
    int64_t run_at_ms = view_time(task, "run_at");
    EXPECT(ledger->world,
           run_at_ms >= tick_ms &&
               stamp_latest_wall_ms(ledger->world, (struct stamp){ 0 }) >= run_at_ms,
           "no task starts early", "%s of %s does", view_text(task, "id"), ledger->name);
    if (g_hash_table_add(ledger->task_ids, (char *)view_text(task, "id")))
        tally_of(ledger, tick_ms)->called_count++;
}

static void read_unfired(struct tick_ledger *ledger, const struct json *record)
{
    bool is_missed = view_is(record, "status", "MISSED");
    REACHED_IF(is_missed, "tick: was missed");
    REACHED_IF(!is_missed, "tick: was skipped");
    EXPECT(ledger->world, is_missed ? ledger->may_miss : ledger->may_skip,
           "a tick is left out only by policy", "%s of %s is %s", view_text(record, "tick"),
           ledger->name, view_text(record, "status"));

    int64_t last_ms = view_time(record, is_missed ? "until" : "tick");
    for (int64_t ms = view_time(record, "tick"); ms <= last_ms; ms += ledger->period_ms)
        tally_of(ledger, ms)->handled_count++;
}

static void read_fired(struct tick_ledger *ledger, const struct json *record)
{
    int64_t tick_ms = view_time(record, "tick");
    struct tick_tally *tally = tally_of(ledger, tick_ms);
    const struct json *tasks = json_member(record, "tasks");
    tally->task_count += view_integer(tasks, "total");
    tally->cancelled_count += view_integer(tasks, "cancelled");
    REACHED_IF(view_is(record, "cause", "late"), "tick: fired late");
    REACHED_IF(view_is(record, "cause", "backfill"), "tick: was backfilled");
    REACHED_IF(view_is(record, "status", "CANCELLED"), "tick: was replaced");

    if (view_is(record, "cause", "manual")) {
        REACHED("tick: was run by hand");
        ledger->manual_count--;
        return;
    }
    EXPECT(ledger->world, tick_ms % ledger->period_ms == 0, "a schedule keeps its times",
           "%s fired at %s", ledger->name, tally->time.text);
    tally->fired_count++;
    tally->handled_count += !view_is(record, "cause", "backfill");
}

static void check_tally(const struct tick_ledger *ledger, const struct tick_tally *tally)
{
    /* Resuming after the clock was set back goes over the same times again. */
    EXPECT(ledger->world,
           tally->fired_count <= 1 && (tally->handled_count <= 1 || ledger->was_paused),
           "each tick fires exactly once", "%s of %s came twice", tally->time.text, ledger->name);
    EXPECT(ledger->world,
           tally->called_count <= tally->task_count &&
               tally->called_count >= tally->task_count - tally->cancelled_count,
           "a tick's tasks run, and no others", "%s of %s has %" PRId64 ", and %" PRId64 " ran",
           tally->time.text, ledger->name, tally->task_count, tally->called_count);
}

void tick_ledger_audit(struct tick_ledger *ledger, const GPtrArray *history, int64_t end_ms)
{
    for (guint i = 0; i < history->len; i++) {
        if (json_member(history->pdata[i], "tasks"))
            read_fired(ledger, history->pdata[i]);
        else
            read_unfired(ledger, history->pdata[i]);
    }
    for (guint i = 0; i < ledger->in_order->len; i++)
        check_tally(ledger, ledger->in_order->pdata[i]);
    EXPECT(ledger->world, ledger->manual_count == 0, "a run by hand fires exactly once",
           "%s is short of %" PRId64, ledger->name, ledger->manual_count);

    g_assert_cmpint(ledger->first_ms, >, 0);
    for (int64_t ms = ledger->first_ms; ms < end_ms; ms += ledger->period_ms) {
        const struct tick_tally *tally = tally_of(ledger, ms);
        EXPECT(ledger->world, tally->fired_count + tally->handled_count > 0,
               "each tick fires exactly once", "%s of %s is lost", tally->time.text, ledger->name);
    }
}
