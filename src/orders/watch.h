/* An order's changes and messages as one sequence, for those who follow it.
 *
 * An event's position is the number of changes and messages up to and with it. Nothing is kept for
 * a watcher but its request, so any position can be resumed from, after any break. */
#pragma once

#include "orders/order.h"

/* Answers those who wait for the order, later in this batch. */
void watch_wake_all(struct batch *batch, const struct order *order);
