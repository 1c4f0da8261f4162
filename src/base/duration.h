/* Durations as people write them: 250ms, 30s, 5m, 1h30m, 7d. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/time.h>

#define SECOND_MS INT64_C(1000)
#define MINUTE_MS (60 * SECOND_MS)
#define HOUR_MS (60 * MINUTE_MS)
#define DAY_MS (24 * HOUR_MS)

/* A century. Any duration can be added to any time without overflow. */
#define DURATION_MS_MAX (36500 * DAY_MS)

/* Whole numbers with units, largest first. False for anything else, or past DURATION_MS_MAX. */
bool duration_parse(const char *text, int64_t *duration_ms);

struct duration_text {
    char text[32];
};

/* The shortest text that duration_parse reads back as the same value. */
struct duration_text duration_format(int64_t duration_ms);

static inline struct timeval duration_to_timeval(int64_t duration_ms)
{
    return (struct timeval){ duration_ms / SECOND_MS, duration_ms % SECOND_MS * 1000 };
}
