/* A queue that gets orders' changes: its handler, which checks their order, and an operator who
 * retries those that have failed for good. */
#pragma once

#include "handler.h"

struct order_feed {
    struct world *world;
    const char *queue;
    struct handler handler;
    GHashTable *progress; /* by the order's id */
    bool is_over;         /* the operator may go home */
};

void order_feed_start(struct order_feed *feed, struct world *world, const char *queue);

/* Adds its line under `queues:`. */
void order_feed_draft(const struct order_feed *feed, GString *queues);

/* Of the latest change of that order that the handler has accepted; 0 for none. */
int64_t order_feed_version(const struct order_feed *feed, const char *order_id);
