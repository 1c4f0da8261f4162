/* Times as logs write them, which may lack a zone and a year. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* What fills in the missing parts. It remembers its last answer, so each thread needs its own. */
struct log_calendar {
    GTimeZone *zone; /* borrowed */
    int64_t now_ms;

    /* A local time is counted like a UTC one, as if the zone's offset were zero. */
    int64_t latest_local_ms; /* that a date without a year may have */
    int latest_year;
    int64_t known_local_minute;
    int64_t known_offset_ms;
};

void log_calendar_init(struct log_calendar *calendar, GTimeZone *zone, int64_t now_ms);

/* These read a time from 1970 to 9999 at the front of *text, and move past it; see scan.h. */

/* "Dec 10 06:55:46", in the latest year that puts it at most a day ahead. */
bool log_time_scan_classic(const char **text, struct log_calendar *calendar, int64_t *time_ms);

/* "2024-12-10T06:55:46.123+01:00"; also with a space for the T, or without fraction or offset. */
bool log_time_scan_iso(const char **text, struct log_calendar *calendar, int64_t *time_ms);
