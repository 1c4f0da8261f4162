/* Picks tasks, and leases them to a worker or for a call of the handler. The leases take the tasks'
 * rows, and so are written a round after the picking. */
#pragma once

#include "tasks/queue.h"
#include "tasks/requests.h"

/* False once the batch hands out so much that further grants must wait for the next. */
bool grant_fits(const struct batch *batch);

/* Answers the worker with up to `count_max` tasks. At least one, and that many, must be allowed. */
void grant_to_worker(struct batch *batch, struct queue *queue, struct lease_request *worker,
                     int64_t count_max);

/* Starts one call, for which a task must be ready. */
void grant_to_handler(struct batch *batch, struct queue *queue);
