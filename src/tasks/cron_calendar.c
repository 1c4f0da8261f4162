#include "tasks/cron_calendar.h"

#include <time.h>

enum {
    MINUTE_S = 60,
    HOUR_S = 60 * MINUTE_S,
    DAY_S = 24 * HOUR_S,
    EPOCH_JULIAN_DAY = 719163, /* 1970-01-01, as GDate counts */
    MONTH_DAYS_MIN = 28,
    SUNDAY = 0,
    SATURDAY = 6,
    NONE = -1,

    /* The rarest date, 29 February on a given day of the week, comes back within this many. */
    RECURRENCE_YEARS_MAX = 40,
};

struct month {
    int64_t start_s;
    int day_count;
    int first_week_day;
};

static bool contains(uint64_t set, int number)
{
    return (set >> number & 1) != 0;
}

/* The set's lowest number that is at least `from`, or NONE. */
static int first_from(uint64_t set, int from)
{
    uint64_t rest = set >> from;
    return rest ? from + __builtin_ctzll(rest) : NONE;
}

static struct month month_of(int year, int number)
{
    GDate date = { 0 };
    g_date_set_dmy(&date, 1, (GDateMonth)number, (GDateYear)year);
    return (struct month){
        .start_s = ((int64_t)g_date_get_julian(&date) - EPOCH_JULIAN_DAY) * DAY_S,
        .day_count = g_date_get_days_in_month((GDateMonth)number, (GDateYear)year),
        .first_week_day = (int)g_date_get_weekday(&date) % WEEK_DAYS,
    };
}

static int week_day_of(const struct month *month, int day)
{
    return (month->first_week_day + day - 1) % WEEK_DAYS;
}

static int nearest_working_day(const struct month *month, int day)
{
    g_assert(month->day_count >= MONTH_DAYS_MIN);
    switch (week_day_of(month, day)) {
    case SATURDAY:
        return day == 1 ? day + 2 : day - 1;
    case SUNDAY:
        return day == month->day_count ? day - 2 : day + 1;
    default:
        return day;
    }
}

static uint64_t days_by_month(const struct cron_month_days *rule, const struct month *month)
{
    uint64_t days = 0;
    for (int day = 1; day <= month->day_count; day++) {
        int days_left = month->day_count - day;
        if (contains(rule->plain, day) || contains(rule->before_last, days_left))
            days |= UINT64_C(1) << day;
        if (contains(rule->near, day) || contains(rule->near_before_last, days_left))
            days |= UINT64_C(1) << nearest_working_day(month, day);
    }
    return days;
}

static uint64_t days_by_week(const struct cron_week_days *rule, const struct month *month)
{
    uint64_t days = 0;
    for (int day = 1; day <= month->day_count; day++) {
        int week_day = week_day_of(month, day);
        int week = (day - 1) / WEEK_DAYS;
        bool is_last = day + WEEK_DAYS > month->day_count;
        if (contains(rule->plain, week_day) || contains(rule->nth, week * WEEK_DAYS + week_day) ||
            (is_last && contains(rule->last, week_day)))
            days |= UINT64_C(1) << day;
    }
    return days;
}

static uint64_t days_of(const struct cron *cron, const struct month *month)
{
    uint64_t by_month = days_by_month(&cron->month_days, month);
    uint64_t by_week = days_by_week(&cron->week_days, month);
    return cron->takes_either_day ? by_month | by_week : by_month & by_week;
}

/* Both times count from the day's start. NONE if the day has no match left. */
static int next_in_day_s(const struct cron *cron, int from_s)
{
    while (from_s < DAY_S) {
        int hour = from_s / HOUR_S;
        int minute = from_s % HOUR_S / MINUTE_S;
        int second = first_from(cron->seconds, from_s % MINUTE_S);
        if (!contains(cron->hours, hour))
            from_s = (hour + 1) * HOUR_S;
        else if (!contains(cron->minutes, minute) || second == NONE)
            from_s = hour * HOUR_S + (minute + 1) * MINUTE_S;
        else
            return hour * HOUR_S + minute * MINUTE_S + second;
    }
    return NONE;
}

static int64_t next_in_month_s(const struct cron *cron, struct month month, int64_t from_s)
{
    uint64_t days = days_of(cron, &month);
    for (int day = 0; (day = first_from(days, day + 1)) != NONE;) {
        int64_t start_s = month.start_s + (day - 1) * DAY_S;
        int time_s = next_in_day_s(cron, (int)CLAMP(from_s - start_s, 0, DAY_S));
        if (time_s != NONE)
            return start_s + time_s;
    }
    return CRON_NEVER;
}

static bool has_year(const struct cron *cron, int year)
{
    int index = year - CRON_YEAR_MIN;
    return !cron->has_years || (index >= 0 && contains(cron->years[index / 64], index % 64));
}

int64_t cron_calendar_next_s(const struct cron *cron, int64_t from_s)
{
    struct tm from;
    gmtime_r(&(time_t){ from_s }, &from);
    int first_year = from.tm_year + 1900;
    int last_year = cron->has_years ? CRON_YEAR_MAX : first_year + RECURRENCE_YEARS_MAX;

    for (int year = first_year; year <= last_year; year++) {
        uint64_t months = has_year(cron, year) ? cron->months : 0;
        int month = year == first_year ? from.tm_mon : 0;
        while ((month = first_from(months, month + 1)) != NONE) {
            int64_t next_s = next_in_month_s(cron, month_of(year, month), from_s);
            if (next_s != CRON_NEVER)
                return next_s;
        }
    }
    return CRON_NEVER;
}
