/* Requests that wait for something to happen to their order: a line for each order, by its id. */
#pragma once

#include "orders/requests.h"

GHashTable *waiting_new(void);
void waiting_forget(GHashTable *lines, shard_set shards);

/* Joins the end of the line, and sets the request's timer. */
void waiting_join(struct batch *batch, GHashTable *lines, struct order_request *ask,
                  const struct timer_type *timer_type, int64_t wait_ms);

/* From any place in the line. Cancels the timer. */
void waiting_leave(GHashTable *lines, struct order_request *ask);

/* NULL if nobody waits for that order. */
struct order_request *waiting_first(GHashTable *lines, const char *id);

size_t waiting_count(GHashTable *lines, const char *id);
size_t waiting_count_by_actor(GHashTable *lines, const char *id, const char *actor);

/* Makes every timer due. */
void waiting_end_all(struct batch *batch, GHashTable *lines);
