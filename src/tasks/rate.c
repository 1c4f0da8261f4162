#include "tasks/rate.h"

int64_t rate_allowance(struct rate_log *log, const struct rate_limit *limit, int64_t now_ms)
{
    if (limit->max == 0) {
        log->count = 0;
        return INT64_MAX;
    }
    int64_t used = 0;
    size_t kept_count = 0;
    for (size_t i = 0; i < log->count; i++) {
        /* A log that was stored before the clock was set back must not stop the queue so long. */
        struct rate_slice slice = { MIN(log->slices[i].latest_ms, now_ms), log->slices[i].starts };
        if (slice.latest_ms + limit->per_ms > now_ms) {
            log->slices[kept_count++] = slice;
            used += slice.starts;
        }
    }
    log->count = kept_count;
    return MAX(limit->max - used, 0);
}

void rate_note(struct rate_log *log, const struct rate_limit *limit, int64_t now_ms)
{
    if (limit->max == 0)
        return;

    int64_t width_ms = (limit->per_ms + RATE_SLICES - 1) / RATE_SLICES;
    bool is_new_slice =
        log->count == 0 || log->slices[log->count - 1].latest_ms / width_ms != now_ms / width_ms;
    if (is_new_slice && log->count < G_N_ELEMENTS(log->slices))
        log->slices[log->count++].starts = 0;
    log->slices[log->count - 1].latest_ms = now_ms;
    log->slices[log->count - 1].starts++;
}

int64_t rate_next_ms(const struct rate_log *log, const struct rate_limit *limit)
{
    g_assert(log->count > 0);
    return log->slices[0].latest_ms + limit->per_ms;
}

void rate_pack(const struct rate_log *log, int64_t offset_ms, GString *out)
{
    for (size_t i = 0; i < log->count; i++) {
        pack_integer(out, log->slices[i].latest_ms + offset_ms);
        pack_integer(out, log->slices[i].starts);
    }
}

void rate_unpack(struct rate_log *log, int64_t offset_ms, struct bytes packed)
{
    struct unpack in = { .rest = packed };
    for (log->count = 0; in.rest.length > 0 && log->count < G_N_ELEMENTS(log->slices);
         log->count++) {
        log->slices[log->count].latest_ms = unpack_integer(&in) - offset_ms;
        log->slices[log->count].starts = unpack_integer(&in);
    }
}
