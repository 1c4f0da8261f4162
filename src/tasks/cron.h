/* Cron expressions, as Unix, Quartz and Spring write them, and the times that they name. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum cron_dialect {
    CRON_UNSTATED,
    CRON_UNIX,
    CRON_QUARTZ,
    CRON_SPRING,
};

/* In the enum's order, then NULL. Those that a user can choose begin at CRON_UNIX. */
extern const char *const cron_dialect_names[];

enum {
    CRON_TEXT_BYTES_MAX = 512,
    CRON_YEAR_MIN = 1970,
    CRON_YEAR_MAX = 2199,
    CRON_YEAR_COUNT = CRON_YEAR_MAX - CRON_YEAR_MIN + 1,
    WEEK_DAYS = 7,
};

/* Each set has a bit for each of its numbers. */

struct cron_month_days {
    uint64_t plain;            /* 15 */
    uint64_t before_last;      /* L is 0, and L-3 is 3 */
    uint64_t near;             /* 15W: the closest day from Monday to Friday in the same month */
    uint64_t near_before_last; /* LW, L-3W */
};

/* Sunday is 0, whatever the dialect calls it. */
struct cron_week_days {
    uint64_t plain; /* FRI */
    uint64_t last;  /* FRIL */
    uint64_t nth;   /* FRI#3 is 2 * WEEK_DAYS + 5 */
};

struct cron {
    enum cron_dialect dialect; /* never CRON_UNSTATED */
    uint64_t seconds;
    uint64_t minutes;
    uint64_t hours;
    uint64_t months; /* from 1 */
    struct cron_month_days month_days;
    struct cron_week_days week_days;
    uint64_t years[CRON_YEAR_COUNT / 64 + 1]; /* from CRON_YEAR_MIN */
    bool has_years;                           /* otherwise it goes on for ever */
    bool takes_either_day;                    /* a day need not be in both sets of days */
    bool is_frequent;                         /* it keeps a rhythm, and not a time of day */
};

/* False unless the name is that of a dialect which a user can choose. */
bool cron_dialect_parse(const char *name, enum cron_dialect *dialect);

/* An unstated dialect is told from the text's shape. False, with *error set, if the text is not
 * valid, or if its meaning depends on a dialect that is not stated. */
bool cron_parse(const char *text, enum cron_dialect dialect, struct cron *cron, GError **error);

#define CRON_NEVER INT64_MAX

/* The first time after `after_ms` that the expression names in the zone, or CRON_NEVER. */
int64_t cron_next_ms(const struct cron *cron, GTimeZone *zone, int64_t after_ms);
