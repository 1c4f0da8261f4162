/* Counts a hit in the windows of its group, wherever those are kept. */
#pragma once

#include "rules/hit.h"
#include "rules/window.h"

struct counter {
    /* Gives the group's window of that number, which is 0 for its own. The window must stay where
     * it is until counter_add returns. */
    struct window *(*open_window)(int64_t number, const struct threshold *threshold, void *context);

    /* Hears of each alert that the hit opens or makes grow. */
    void (*tell)(const struct window_news *news, const struct hit *hit, void *context);

    void *context;
};

/* `threshold` is that of the hit's rule. If the rule has none, the hit is an alert by itself. */
void counter_add(const struct counter *counter, const struct threshold *threshold,
                 const struct hit *hit);
