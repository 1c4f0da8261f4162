/* Every line has a time, and a GDateTime for each would cost more than the rest of the line. So the
 * arithmetic is done here, and the zone is asked only when the minute changes. */
#include "events/log_time.h"

#include "base/duration.h"
#include "base/timestamp.h"
#include "events/scan.h"

#include <time.h>

enum {
    MONTH_COUNT = 12,
    MONTH_NAME_LENGTH = 3,
    EPOCH_DAY = 719163, /* the first of 1970, as GDate counts */
};

struct date {
    int64_t year;
    int64_t month; /* from 1, as is the day */
    int64_t day;
};

static bool is_valid_date(struct date date)
{
    return g_date_valid_dmy((GDateDay)date.day, (GDateMonth)date.month, (GDateYear)date.year);
}

static int64_t midnight_ms(struct date date)
{
    GDate day;
    g_date_clear(&day, 1);
    g_date_set_dmy(&day, (GDateDay)date.day, (GDateMonth)date.month, (GDateYear)date.year);
    return ((int64_t)g_date_get_julian(&day) - EPOCH_DAY) * DAY_MS;
}

static int64_t offset_at(GTimeZone *zone, int64_t utc_ms)
{
    int interval = g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, utc_ms / SECOND_MS);
    return g_time_zone_get_offset(zone, interval) * SECOND_MS;
}

/* When the clocks go back, a local time happens twice: the pass nearer to now is right for a live
 * log. One that the clocks skipped comes from a device that has not changed its own yet. */
static int64_t offset_of_local(const struct log_calendar *calendar, int64_t local_ms)
{
    int64_t before_ms = offset_at(calendar->zone, local_ms - DAY_MS);
    int64_t after_ms = offset_at(calendar->zone, local_ms + DAY_MS);
    if (before_ms == after_ms || offset_at(calendar->zone, local_ms - after_ms) != after_ms)
        return before_ms;
    if (offset_at(calendar->zone, local_ms - before_ms) != before_ms)
        return after_ms;

    int64_t between_ms = local_ms - (before_ms + after_ms) / 2;
    return calendar->now_ms < between_ms ? before_ms : after_ms;
}

static int64_t local_to_utc(struct log_calendar *calendar, int64_t local_ms)
{
    if (local_ms / MINUTE_MS != calendar->known_local_minute) {
        calendar->known_local_minute = local_ms / MINUTE_MS;
        calendar->known_offset_ms = offset_of_local(calendar, local_ms);
    }
    return local_ms - calendar->known_offset_ms;
}

void log_calendar_init(struct log_calendar *calendar, GTimeZone *zone, int64_t now_ms)
{
    int64_t latest_local_ms = now_ms + DAY_MS + offset_at(zone, now_ms + DAY_MS);
    time_t seconds = latest_local_ms / SECOND_MS;
    struct tm latest;
    gmtime_r(&seconds, &latest);

    *calendar = (struct log_calendar){ .zone = zone,
                                       .now_ms = now_ms,
                                       .latest_local_ms = latest_local_ms,
                                       .latest_year = latest.tm_year + 1900,
                                       .known_local_minute = INT64_MIN };
}

static int64_t scan_optional_fraction_ms(const char **text)
{
    int64_t fraction_ms = 0;
    if ((**text == '.' || **text == ',') && g_ascii_isdigit((*text)[1])) {
        (*text)++;
        for (int64_t unit_ms = SECOND_MS / 10; g_ascii_isdigit(**text); unit_ms /= 10)
            fraction_ms += unit_ms * (*(*text)++ - '0');
    }
    return fraction_ms;
}

/* Second 60 is a leap second, and runs over into the next minute. */
static bool scan_time_of_day(const char **text, int64_t *time_of_day_ms)
{
    const char *rest = *text;
    int64_t hour = 0;
    int64_t minute = 0;
    int64_t second = 0;
    if (!(scan_number(&rest, 1, 2, &hour) && hour < 24 && scan_literal(&rest, ":") &&
          scan_number(&rest, 2, 2, &minute) && minute < 60 && scan_literal(&rest, ":") &&
          scan_number(&rest, 2, 2, &second) && second <= 60))
        return false;

    *time_of_day_ms =
        hour * HOUR_MS + minute * MINUTE_MS + second * SECOND_MS + scan_optional_fraction_ms(&rest);
    *text = rest;
    return true;
}

static bool scan_month_name(const char **text, int64_t *month)
{
    static const char *const names[MONTH_COUNT] = { "jan", "feb", "mar", "apr", "may", "jun",
                                                    "jul", "aug", "sep", "oct", "nov", "dec" };
    char initial = g_ascii_tolower(**text);
    for (int i = 0; i < MONTH_COUNT; i++) {
        if (*names[i] == initial && g_ascii_strncasecmp(*text, names[i], MONTH_NAME_LENGTH) == 0) {
            *text += MONTH_NAME_LENGTH;
            *month = i + 1;
            return true;
        }
    }
    return false;
}

static bool is_in_range(int64_t time_ms)
{
    return time_ms >= 0 && time_ms <= TIMESTAMP_MS_MAX;
}

/* The 29th of February may lie eight years back; a day that no year has is never found. */
static bool settle_year(struct log_calendar *calendar, struct date date, int64_t time_of_day_ms,
                        int64_t *time_ms)
{
    for (date.year = calendar->latest_year; date.year >= calendar->latest_year - 8; date.year--) {
        if (!is_valid_date(date))
            continue;
        int64_t local_ms = midnight_ms(date) + time_of_day_ms;
        if (local_ms <= calendar->latest_local_ms) {
            *time_ms = local_to_utc(calendar, local_ms);
            return true;
        }
    }
    return false;
}

bool log_time_scan_classic(const char **text, struct log_calendar *calendar, int64_t *time_ms)
{
    const char *rest = *text;
    struct date date = { 0 };
    int64_t time_of_day_ms = 0;
    if (!(scan_month_name(&rest, &date.month) && scan_spaces(&rest) &&
          scan_number(&rest, 1, 2, &date.day) && scan_spaces(&rest) &&
          scan_time_of_day(&rest, &time_of_day_ms) &&
          settle_year(calendar, date, time_of_day_ms, time_ms) && is_in_range(*time_ms)))
        return false;
    *text = rest;
    return true;
}

static bool scan_iso_date(const char **text, struct date *date)
{
    const char *rest = *text;
    if (!(scan_number(&rest, 4, 4, &date->year) && scan_literal(&rest, "-") &&
          scan_number(&rest, 2, 2, &date->month) && scan_literal(&rest, "-") &&
          scan_number(&rest, 2, 2, &date->day) && is_valid_date(*date)))
        return false;
    *text = rest;
    return true;
}

/* "Z", "+01:00", "+0100" or "+01". */
static bool scan_offset(const char **text, int64_t *offset_ms)
{
    *offset_ms = 0;
    if (scan_literal(text, "Z") || scan_literal(text, "z"))
        return true;

    const char *rest = *text;
    bool is_west = scan_literal(&rest, "-");
    int64_t hours = 0;
    int64_t minutes = 0;
    if (!((is_west || scan_literal(&rest, "+")) && scan_number(&rest, 2, 2, &hours)))
        return false;
    bool has_colon = scan_literal(&rest, ":");
    if ((!scan_number(&rest, 2, 2, &minutes) && has_colon) || hours >= 24 || minutes >= 60)
        return false;

    *offset_ms = (is_west ? -1 : 1) * (hours * HOUR_MS + minutes * MINUTE_MS);
    *text = rest;
    return true;
}

bool log_time_scan_iso(const char **text, struct log_calendar *calendar, int64_t *time_ms)
{
    const char *rest = *text;
    struct date date = { 0 };
    int64_t time_of_day_ms = 0;
    if (!(scan_iso_date(&rest, &date) &&
          (scan_literal(&rest, "T") || scan_literal(&rest, "t") || scan_literal(&rest, " ")) &&
          scan_time_of_day(&rest, &time_of_day_ms)))
        return false;

    int64_t local_ms = midnight_ms(date) + time_of_day_ms;
    int64_t offset_ms = 0;
    *time_ms =
        scan_offset(&rest, &offset_ms) ? local_ms - offset_ms : local_to_utc(calendar, local_ms);
    if (!is_in_range(*time_ms))
        return false;
    *text = rest;
    return true;
}
