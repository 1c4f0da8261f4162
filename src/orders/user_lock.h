/* Who has ordered from whom lately. A lock has no row: its order stays live for as long as it
 * lasts, and brings it back when the shard is loaded. */
#pragma once

#include "orders/order.h"

GHashTable *user_locks_new(void);
void user_locks_forget(GHashTable *locks, shard_set shards);

/* Locks the order's user out of its expert, unless the order's lock has ended or it has none. */
void user_lock_set(struct batch *batch, const struct order *order);

bool user_lock_is_held(const struct batch *batch, const char *expert, const char *user);
