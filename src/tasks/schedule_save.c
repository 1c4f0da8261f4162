#include "tasks/schedule_save.h"

#include "tasks/schedule_clock.h"

/* A row never changes its shard, so a schedule with another queue gets a new one. */
static struct schedule *move_to_queue(struct batch *batch, struct schedule draft, const char *queue)
{
    draft.row = (struct row){ rows_new_number(&batch->rows), shard_of(queue) };
    draft.spec.queue = queue;
    draft.last_tick = 0;
    return schedule_change(batch, rows_insert(&batch->rows, &schedule_table, &draft));
}

static struct schedule *row_for(struct batch *batch, const struct schedule *stored,
                                const char *name, const char *queue)
{
    if (!stored)
        return move_to_queue(batch, (struct schedule){ .name = name, .created_ms = batch->now_ms },
                             queue);
    if (g_str_equal(stored->spec.queue, queue))
        return schedule_change(batch, stored);

    struct schedule draft = *stored;
    schedule_remove(batch, stored);
    return move_to_queue(batch, draft, queue);
}

const struct schedule *schedule_save(struct batch *batch, const struct schedule *stored,
                                     const char *name, const struct schedule_spec *spec)
{
    struct schedule *schedule = row_for(batch, stored, name, spec->queue);
    struct timing_spec timing = schedule_spec_timing_over(spec, &schedule->spec);
    bool has_new_times = !timing_spec_equal(&timing, &schedule->spec.timing);
    schedule->spec = *spec;
    schedule->spec.timing = timing;
    schedule->is_from_file = schedule_in_file(batch, name) != NULL;
    schedule->updated_ms = batch->now_ms;

    /* One that is behind stays so, and its missed ticks are then those of the new times. */
    bool is_behind = schedule->next_ms != 0 && schedule->next_ms <= batch->now_ms;
    struct ticker *ticker = ticker_new(schedules_of(batch), schedule);
    if (has_new_times && !schedule->is_paused && !ticker->trouble)
        schedule_advance(batch, ticker, schedule,
                         is_behind ? schedule->next_ms - 1 : batch->now_ms);
    else
        schedule_await(batch, ticker, schedule);
    return schedule;
}

void schedule_remove(struct batch *batch, const struct schedule *schedule)
{
    g_hash_table_remove(schedules_of(batch)->tickers, schedule->name);
    rows_delete(&batch->rows, schedule_change(batch, schedule));
}

struct comparison {
    struct command command;
    const char *name;
};

static void fetch_comparison(struct batch *batch, void *command)
{
    schedule_find(batch, ((struct comparison *)command)->name);
}

static void apply_comparison(struct batch *batch, void *command)
{
    const char *name = ((struct comparison *)command)->name;
    const struct schedule *stored = schedule_find(batch, name);
    const struct schedule_spec *wanted = schedule_in_file(batch, name);
    if (stored && schedule_agrees_with_file(batch, stored))
        return;

    if (wanted)
        schedule_save(batch, stored, name, wanted);
    else if (stored)
        schedule_remove(batch, stored);
}

static void compare_with_file(struct batch *batch, const char *name)
{
    static const struct command_type type = { fetch_comparison, apply_comparison };
    struct comparison *comparison = batch_follow(batch, &type, shard_of(name), sizeof *comparison);
    comparison->name = arena_text(&batch->arena, name);
}

void schedules_follow_file(struct batch *batch)
{
    const struct schedules *schedules = schedules_of(batch);
    GHashTableIter each;
    g_hash_table_iter_init(&each, schedules->settings->from_file);
    for (void *name; g_hash_table_iter_next(&each, &name, NULL);)
        compare_with_file(batch, name);

    g_hash_table_iter_init(&each, schedules->tickers);
    for (void *name, *ticker; g_hash_table_iter_next(&each, &name, &ticker);)
        if (((struct ticker *)ticker)->is_from_file && !schedule_in_file(batch, name))
            compare_with_file(batch, name);
}
