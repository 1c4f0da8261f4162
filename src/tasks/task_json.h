/* Tasks as callers, workers and handlers see them. */
#pragma once

#include "tasks/task.h"

/* The task's own row: all but its payload and its history. */
void task_json_summary(GString *out, const struct task *task);

/* All that is known of it, for which task_json_fetch_whole must have been satisfied. */
void task_json_fetch_whole(struct batch *batch, const struct task *task);
void task_json_whole(GString *out, struct batch *batch, const struct task *task);

/* What it takes to run a task that has just been leased. */
void task_json_lease(GString *out, const struct task *task, const char *payload);
