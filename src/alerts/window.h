/* A sliding window over the events of one group that belong to no alert yet.
 *
 * It counts by the events' own time, and takes them one at a time in any order, so the result does
 * not depend on how they were batched. */
#pragma once

#include "alerts/settings.h"
#include "base/pack.h"

/* Events that lie close together. */
struct burst {
    int64_t first_ms;
    int64_t last_ms;
    int64_t count;
};

struct window {
    const struct threshold *threshold;
    GArray *marks; /* a time and a count each, in the order of time */
};

/* Continues from what window_pack wrote, or starts empty from no bytes. */
void window_init(struct window *window, const struct threshold *threshold, struct bytes packed);
void window_deinit(struct window *window);
void window_pack(const struct window *window, GString *out);

/* Adds `count` events of one time. If that meets the threshold, it moves the events that meet it
 * out of the window, into *burst, and gives true. */
bool window_add(struct window *window, int64_t time_ms, int64_t count, struct burst *burst);

/* Adds the events to the burst, and gives true, if no quiet spell lies between it and them. Any
 * events of the window that this links to the burst's end move into it too. */
bool window_extend(struct window *window, int64_t time_ms, int64_t count, struct burst *burst);
