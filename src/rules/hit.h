/* A hit: an event that counts for one group of one rule. */
#pragma once

#include "rules/rule.h"

/* The window of an inner rule that a hit must get past. */
struct stage {
    struct threshold threshold;
    int64_t window; /* tells it from the other windows of the outermost rule's group; never 0 */
    int64_t key;
};

struct hit {
    int64_t time_ms;
    int64_t weight;
    const char *event; /* JSON */
    int64_t key;       /* in the group's own window */

    size_t stage_count;
    struct stage stages[RULE_DEPTH_MAX - 1]; /* the outermost first */
};
