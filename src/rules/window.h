/* A sliding window over the events of one group.
 *
 * A burst starts with the earliest span that meets the threshold, and goes on until a gap longer
 * than `within`. The window counts by the events' own time and takes them one by one, so batching
 * cannot matter. Nor does their order, with one exception: a late event that closes the gap between
 * two bursts leaves them two, since someone may have been told of both. */
#pragma once

#include "rules/burst.h"
#include "rules/marks.h"
#include "rules/threshold.h"

enum {
    WINDOW_BURSTS_MAX = 4, /* that a late event can still join */

    /* Beyond twice the threshold's count. They are for events that come much later, as when the
     * logs of several hosts are sent one after the other. */
    WINDOW_SPARE_MARKS = 4096,
};

struct recent_burst {
    struct burst seen;
    int64_t met_ms; /* when its events met the threshold */
    int64_t alert;  /* the caller's; 0 at first */
};

struct window {
    struct threshold threshold;

    /* The events that are in no burst. Also each burst's own up to `met_ms`, which a late event can
     * make part of an earlier span. */
    GArray *marks;

    struct recent_burst recent[WINDOW_BURSTS_MAX]; /* in the order that they opened */
    size_t recent_count;
};

/* What adding events did. */
struct window_news {
    struct recent_burst *burst; /* the one that they opened or joined, or NULL */
    bool is_opened;
    struct recent_burst closed; /* the one that made room for it; or zeroed */
};

/* Continues from what window_pack wrote. Starts empty from no bytes, or if the rule has since
 * changed what its keys mean. */
void window_init(struct window *window, const struct threshold *threshold, struct bytes packed);
void window_deinit(struct window *window);
void window_pack(const struct window *window, GString *out);

/* Appends to `passed`, unless that is NULL, the marks of the events that now turn out to lie in a
 * burst at or after its `met_ms`. Each event is passed once at most. */
struct window_news window_add(struct window *window, struct mark mark, GArray *passed);

void window_forget(struct window *window, size_t recent_index);
