/* Points in time: milliseconds since 1970 in UTC inside, RFC 3339 outside. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* The last millisecond of the year 9999, where RFC 3339 ends. */
#define TIMESTAMP_MS_MAX INT64_C(253402300799999)

/* Reads a time from 1970 to TIMESTAMP_MS_MAX. One without an offset is taken in `zone`, or is
 * refused if `zone` is NULL. */
bool timestamp_parse(const char *text, GTimeZone *zone, int64_t *time_ms);

struct timestamp_text {
    char text[sizeof "1970-01-01T00:00:00.000Z"];
};

/* In UTC, with milliseconds. A time out of range is written as the nearest one in range. */
struct timestamp_text timestamp_format(int64_t time_ms);
