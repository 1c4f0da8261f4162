/* An order to carry out one attempt of a task, which leaves the engine once its lease is durable.
 */
#pragma once

#include "base/list.h"
#include "model/uid.h"

struct run {
    struct link link;
    char *queue;
    char *task_id;
    struct uid delivery_id; /* the same for every attempt, and for no other task */
    int64_t task_number;
    int64_t token;
    int64_t timeout_ms;
    int64_t lease_ends_ms;
    GString *body;
};

void run_free(struct run *run);
