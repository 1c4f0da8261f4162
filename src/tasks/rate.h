/* Keeps a queue's starts within its rate limit, over every span of time and not only on average.
 *
 * The log remembers starts in a few dozen slices of the span, and dates each slice by its latest
 * start. So it is small enough to store, and errs only on the safe side, by a thirty-second. */
#pragma once

#include "base/pack.h"
#include "tasks/settings.h"

enum {
    RATE_SLICES = 32
};

/* A zeroed log is empty. */
struct rate_log {
    size_t count;
    struct rate_slice {
        int64_t latest_ms;
        int64_t starts;
    } slices[RATE_SLICES + 1]; /* the oldest first */
};

/* How many starts the limit allows now. Forgets those that no longer count. */
int64_t rate_allowance(struct rate_log *log, const struct rate_limit *limit, int64_t now_ms);

void rate_note(struct rate_log *log, const struct rate_limit *limit, int64_t now_ms);

/* When the allowance grows next. The log must not be empty. */
int64_t rate_next_ms(const struct rate_log *log, const struct rate_limit *limit);

/* The packed times are `offset_ms` later than the log's. */
void rate_pack(const struct rate_log *log, int64_t offset_ms, GString *out);
void rate_unpack(struct rate_log *log, int64_t offset_ms, struct bytes packed);
