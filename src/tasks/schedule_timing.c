#include "tasks/schedule_timing.h"

#include "base/timestamp.h"

bool objection_set(struct objection *objection, const char *field, const char *format, ...)
{
    objection->field = field;

    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(objection->cause, sizeof objection->cause, format, arguments);
    va_end(arguments);
    return false;
}

static bool check_interval(const struct timing_spec *spec, struct objection *objection)
{
    if (spec->every_ms <= 0)
        return objection_set(objection, "cron", "give either cron or every");
    if (spec->zone || spec->dialect != CRON_UNSTATED)
        return objection_set(objection, spec->zone ? "tz" : "dialect",
                             "it goes only with cron; an interval is the same in every zone");
    return true;
}

bool timing_init(struct timing *timing, struct timing_spec *spec, const struct zone_source *zones,
                 struct objection *objection)
{
    *timing = (struct timing){ .every_ms = spec->every_ms };
    if (!spec->cron)
        return check_interval(spec, objection);
    if (spec->every_ms != 0)
        return objection_set(objection, "every", "give either cron or every, not both");

    g_autoptr(GError) error = NULL;
    if (!cron_parse(spec->cron, spec->dialect, &timing->cron, &error))
        return objection_set(objection, "cron", "%s", error->message);
    spec->dialect = timing->cron.dialect;

    spec->zone = spec->zone ? spec->zone : zones->host;
    if (!spec->zone)
        return objection_set(objection, "tz", "give one, since this host's zone has no IANA name");
    timing->zone = zones->open(spec->zone, &error);
    return timing->zone || objection_set(objection, "tz", "%s", error->message);
}

void timing_deinit(struct timing *timing)
{
    g_clear_pointer(&timing->zone, g_time_zone_unref);
}

bool timing_spec_equal(const struct timing_spec *one, const struct timing_spec *other)
{
    return g_strcmp0(one->cron, other->cron) == 0 && one->dialect == other->dialect &&
           g_strcmp0(one->zone, other->zone) == 0 && one->every_ms == other->every_ms;
}

int64_t timing_next_ms(const struct timing *timing, int64_t after_ms)
{
    if (timing->zone)
        return cron_next_ms(&timing->cron, timing->zone, after_ms);

    int64_t next_ms = (after_ms / timing->every_ms + 1) * timing->every_ms;
    return next_ms <= TIMESTAMP_MS_MAX ? next_ms : CRON_NEVER;
}

int64_t timing_last_ms(const struct timing *timing, int64_t tick_ms, int64_t until_ms)
{
    while (tick_ms < until_ms) {
        int64_t middle_ms = tick_ms + (until_ms - tick_ms) / 2;
        int64_t next_ms = timing_next_ms(timing, middle_ms);
        if (next_ms <= until_ms)
            tick_ms = next_ms;
        else
            until_ms = middle_ms;
    }
    return tick_ms;
}
