/* Tells the queues that an order's flow names. Each gets a strict task, keyed by the order. All of
 * an order's tasks leave from its one shard, so they arrive in the order that they were made. */
#pragma once

#include "orders/order.h"

/* Of the order's latest change. `action` is NULL for the first. */
void publish_change(struct batch *batch, const struct order *order, const struct order_flow *flow,
                    const char *action);

void publish_unread(struct batch *batch, const struct order *order, const struct order_flow *flow,
                    enum role recipient);
