/* A worker's request for tasks, from its arrival to its answer. */
#pragma once

#include "tasks/requests.h"

/* Ends the wait of the first worker in one of a queue's lists, which must not be empty. */
struct lease_request *lease_take_first(struct link *workers);

/* Whether tasks would reach the worker. Leased to one that has gone, they would sit out their whole
 * lease. */
bool lease_can_take(const struct lease_request *worker);

/* The caller writes the leased tasks between these two. */
GString *lease_begin_answer(struct batch *batch, struct lease_request *worker);
void lease_end_answer(GString *out, const struct lease_request *worker);

void lease_answer_empty(struct batch *batch, struct lease_request *worker);
