/* Finding the task that a request is about. */
#pragma once

#include "tasks/task.h"

/* As task_find, but if there is no such task it refuses the request. */
const struct task *task_require(struct batch *batch, struct request *request, const char *queue,
                                const char *id);
