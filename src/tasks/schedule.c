#include "tasks/schedule.h"

#include "base/hash.h"
#include "base/json_write.h"
#include "tasks/dispatch.h"

#define SPEC_COLUMN(name, member, type, ...)                            \
    {                                                                   \
        name, type, offsetof(struct schedule, spec.member), __VA_ARGS__ \
    }

static const struct column columns[] = {
    ROW_COLUMNS,
    COLUMN(struct schedule, name, COLUMN_TEXT),
    SPEC_COLUMN("cron", timing.cron, COLUMN_TEXT),
    SPEC_COLUMN("dialect", timing.dialect, COLUMN_CHOICE, .choices = cron_dialect_names),
    SPEC_COLUMN("tz", timing.zone, COLUMN_TEXT),
    SPEC_COLUMN("every_ms", timing.every_ms, COLUMN_INTEGER),
    SPEC_COLUMN("is_tz_implied", is_zone_implied, COLUMN_INTEGER),
    SPEC_COLUMN("queue", queue, COLUMN_TEXT),
    SPEC_COLUMN("priority", priority, COLUMN_INTEGER),
    SPEC_COLUMN("task_key", key, COLUMN_TEXT),
    SPEC_COLUMN("max_retries", max_retries, COLUMN_INTEGER),
    SPEC_COLUMN("shards", shards, COLUMN_INTEGER),
    SPEC_COLUMN("missed", missed, COLUMN_CHOICE, .choices = missed_policy_names),
    SPEC_COLUMN("overlap", overlap, COLUMN_CHOICE, .choices = overlap_policy_names),
    SPEC_COLUMN("jitter_ms", jitter_ms, COLUMN_INTEGER),
    SPEC_COLUMN("devices", devices, COLUMN_TEXT),
    SPEC_COLUMN("spread_ms", spread_ms, COLUMN_INTEGER),
    COLUMN(struct schedule, is_from_file, COLUMN_INTEGER),
    COLUMN(struct schedule, is_paused, COLUMN_INTEGER),
    COLUMN(struct schedule, next_ms, COLUMN_TIME),
    COLUMN(struct schedule, late_count, COLUMN_INTEGER),
    COLUMN(struct schedule, last_ms, COLUMN_TIME),
    COLUMN(struct schedule, last_tick, COLUMN_INTEGER),
    COLUMN(struct schedule, trouble, COLUMN_TEXT),
    COLUMN(struct schedule, created_ms, COLUMN_TIME),
    COLUMN(struct schedule, updated_ms, COLUMN_TIME),
    SPEC_COLUMN("payload", payload, COLUMN_TEXT),
};

const struct table schedule_table = {
    .name = "schedules",
    TABLE_SHAPE(struct schedule, columns),
    .is_loaded = true,
};

static void ticker_free(void *data)
{
    struct ticker *ticker = data;
    timer_cancel(&ticker->timer);
    timing_deinit(&ticker->timing);
    g_free(ticker->trouble);
    g_free(ticker->name);
    g_free(ticker);
}

struct schedules *schedules_new(const struct schedule_settings *settings)
{
    struct schedules *schedules = g_new0(struct schedules, 1);
    schedules->settings = settings;
    schedules->tickers = g_hash_table_new_full(hash_text, g_str_equal, NULL, ticker_free);
    return schedules;
}

void schedules_free(struct schedules *schedules)
{
    g_hash_table_unref(schedules->tickers);
    g_free(schedules);
}

struct schedules *schedules_of(const struct batch *batch)
{
    return batch_state(batch, &schedules_feature);
}

static gboolean is_in_shards(G_GNUC_UNUSED void *name, void *ticker, void *shards)
{
    return shards_contain(*(shard_set *)shards, ((struct ticker *)ticker)->shard);
}

void schedules_forget(struct schedules *schedules, shard_set shards)
{
    g_hash_table_foreach_remove(schedules->tickers, is_in_shards, &shards);
}

struct ticker *ticker_new(struct schedules *schedules, const struct schedule *schedule)
{
    struct ticker *ticker = g_new(struct ticker, 1);
    *ticker = (struct ticker){
        .name = g_strdup(schedule->name),
        .number = schedule->row.number,
        .shard = (unsigned)schedule->row.shard,
        .is_from_file = schedule->is_from_file != 0,
        .weight_bytes = schedule_spec_weight_bytes(&schedule->spec),
    };
    /* It was valid when it was saved, but this host may lack its zone. */
    struct timing_spec timing = schedule->spec.timing;
    struct objection objection;
    if (!timing_init(&ticker->timing, &timing, &schedules->settings->zones, &objection))
        ticker->trouble = g_strdup(objection.cause);
    g_hash_table_replace(schedules->tickers, ticker->name, ticker);
    return ticker;
}

struct ticker *ticker_find(const struct batch *batch, const char *name)
{
    struct ticker *ticker = g_hash_table_lookup(schedules_of(batch)->tickers, name);
    return ticker && shards_contain(batch->serving, ticker->shard) ? ticker : NULL;
}

const struct schedule *schedule_find(struct batch *batch, const char *name)
{
    const struct ticker *ticker = ticker_find(batch, name);
    return ticker ? rows_get(&batch->rows, &schedule_table, ticker->number) : NULL;
}

const struct schedule *schedule_require(struct batch *batch, struct request *request,
                                        const char *name)
{
    const struct schedule *schedule = schedule_find(batch, name);
    if (!schedule && tasks_require_all_shards(batch, request))
        batch_refuse(batch, request, &problem_not_found, "There is no schedule '%s'.", name);
    return schedule;
}

const struct schedule_spec *schedule_in_file(const struct batch *batch, const char *name)
{
    return g_hash_table_lookup(schedules_of(batch)->settings->from_file, name);
}

bool schedule_agrees_with_file(const struct batch *batch, const struct schedule *schedule)
{
    const struct schedule_spec *wanted = schedule_in_file(batch, schedule->name);
    return wanted ? schedule->is_from_file && schedule_spec_is_stored(wanted, &schedule->spec)
                  : !schedule->is_from_file;
}

struct schedule *schedule_change(struct batch *batch, const struct schedule *schedule)
{
    queue_touch(batch, queue_ensure(tasks_of(batch), schedule->spec.queue));
    return rows_change(&batch->rows, schedule);
}

void timing_spec_put_json(const struct timing_spec *timing, GString *out)
{
    if (!timing->cron) {
        json_put_text(out, "every", duration_format(timing->every_ms).text);
        return;
    }
    json_put_text(out, "cron", timing->cron);
    json_put_text(out, "dialect", cron_dialect_names[timing->dialect]);
    json_put_text(out, "tz", timing->zone);
}

static void put_spec(const struct schedule_spec *spec, GString *out)
{
    timing_spec_put_json(&spec->timing, out);
    json_put_text(out, "queue", spec->queue);
    json_put_raw(out, "payload", spec->payload);
    json_put_integer(out, "priority", spec->priority);
    if (spec->key)
        json_put_text(out, "key", spec->key);
    if (spec->max_retries >= 0)
        json_put_integer(out, "max_retries", spec->max_retries);
    json_put_integer(out, "shards", spec->shards);
    json_put_text(out, "missed", missed_policy_names[spec->missed]);
    json_put_text(out, "overlap", overlap_policy_names[spec->overlap]);
    json_put_text(out, "jitter", duration_format(spec->jitter_ms).text);
    if (spec->devices)
        json_put_text(out, "devices", spec->devices);
    if (spec->spread_ms >= 0)
        json_put_text(out, "spread", duration_format(spec->spread_ms).text);
}

void schedule_write_json(const struct schedule *schedule, GString *out)
{
    json_begin_object(out, NULL);
    json_put_text(out, "name", schedule->name);
    put_spec(&schedule->spec, out);
    json_put_text(out, "source", schedule->is_from_file ? "file" : "api");
    json_put_boolean(out, "paused", schedule->is_paused != 0);
    if (schedule->next_ms != 0)
        json_put_time(out, "next_tick", schedule->next_ms);
    if (schedule->last_ms != 0)
        json_put_time(out, "last_tick", schedule->last_ms);
    if (schedule->trouble)
        json_put_text(out, "error", schedule->trouble);
    json_put_time(out, "created_at", schedule->created_ms);
    json_put_time(out, "updated_at", schedule->updated_ms);
    json_end_object(out);
}
