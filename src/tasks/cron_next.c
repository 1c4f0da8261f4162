/* Turns the calendar's matches into instants, across a zone's changes of offset.
 *
 * Between two changes, which GLib calls an interval, wall time is UTC plus a constant. So the
 * search asks the calendar at one interval's offset, and if the answer lies past that interval's
 * end, asks again from there. A frequent schedule needs no more: it passes through a repeated hour
 * twice, and through a gap never. A time of day gets Vixie cron's two exceptions: it fires at the
 * end of a gap that swallowed it, and does not fire when the clock shows it again. */
#include "base/duration.h"
#include "base/timestamp.h"
#include "tasks/cron_calendar.h"

/* No change of offset has been larger. */
#define CHANGE_S_MAX (DAY_MS / SECOND_MS)

/* Ends the search for a frequent schedule whose every match lies in a gap. */
#define SEARCH_S_MAX (CRON_YEAR_COUNT * 366 * (DAY_MS / SECOND_MS))

static int interval_at(GTimeZone *zone, int64_t time_s)
{
    return g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, time_s);
}

/* The first instant past the interval, which is known to lie from `low_s` to `high_s`. */
static int64_t find_change_s(GTimeZone *zone, int interval, int64_t low_s, int64_t high_s)
{
    while (low_s < high_s) {
        int64_t middle_s = low_s + (high_s - low_s) / 2;
        if (interval_at(zone, middle_s) == interval)
            low_s = middle_s + 1;
        else
            high_s = middle_s;
    }
    return low_s;
}

static bool was_shown_before(GTimeZone *zone, int interval, int64_t wall_s)
{
    return interval > 0 &&
           interval_at(zone, wall_s - g_time_zone_get_offset(zone, interval - 1)) < interval;
}

static int64_t next_s(const struct cron *cron, GTimeZone *zone, int64_t after_s)
{
    int interval = interval_at(zone, after_s);
    for (int64_t from_s = after_s + 1; from_s - after_s < SEARCH_S_MAX;) {
        int64_t offset_s = g_time_zone_get_offset(zone, interval);
        int64_t wall_s = cron_calendar_next_s(cron, from_s + offset_s);

        /* With no match left, a clock that is about to go back may yet bring one again. */
        int64_t time_s = wall_s == CRON_NEVER ? from_s + CHANGE_S_MAX : wall_s - offset_s;
        if (interval_at(zone, time_s) != interval) {
            from_s = find_change_s(zone, interval, from_s, time_s);
            interval = interval_at(zone, from_s);
            if (!cron->is_frequent && wall_s < from_s + g_time_zone_get_offset(zone, interval))
                return from_s;
        } else if (wall_s == CRON_NEVER) {
            break;
        } else if (cron->is_frequent || !was_shown_before(zone, interval, wall_s)) {
            return time_s;
        } else {
            from_s = time_s + 1;
        }
    }
    return CRON_NEVER;
}

int64_t cron_next_ms(const struct cron *cron, GTimeZone *zone, int64_t after_ms)
{
    int64_t time_s = next_s(cron, zone, after_ms / SECOND_MS);
    return time_s <= TIMESTAMP_MS_MAX / SECOND_MS ? time_s * SECOND_MS : CRON_NEVER;
}
