/* Finds where a group's marks meet a threshold. */
#pragma once

#include "rules/marks.h"
#include "rules/threshold.h"

struct span {
    int64_t start_ms;
    int64_t met_ms; /* the time of the mark that completes it */
};

/* Finds the earliest span that meets the threshold and starts at `earliest_ms` or later. It looks
 * only at those that the mark at index `added` can have changed. */
bool span_find(const struct threshold *threshold, const GArray *marks, guint added,
               int64_t earliest_ms, struct span *span);
