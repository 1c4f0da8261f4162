/* Every change of a task's state. Each keeps the row, the entry, its timer and the queue's counts
 * in step.
 *
 *   PENDING ─start→ RUNNING ─end_attempt→ SUCCESS, FAILED, RETRY_NOT_NEEDED, or PENDING again
 *   PENDING, RUNNING ─cancel→ CANCELLED          FAILED, RETRY_NOT_NEEDED ─revive→ PENDING
 *   PENDING ─give_up→ FAILED */
#pragma once

#include "tasks/attempt.h"
#include "tasks/queue.h"
#include "tasks/requests.h"

/* No task of the queue may have the spec's id. The caller touches the queue. */
const struct task *task_create(struct batch *batch, struct queue *queue,
                               const struct task_spec *spec);

/* Brings a live row back into memory. */
void task_recover(struct batch *batch, const struct task *task);

/* Leases a task whose entry has just been set running. */
void task_start(struct batch *batch, const struct task *task, int64_t lease_ms);

/* For a task that holds a lease. */
void task_extend(struct batch *batch, const struct task *task, int64_t lease_ms);
void task_end_attempt(struct batch *batch, const struct task *task, const struct verdict *verdict);

/* For a task that has not ended, or that holds others back. One that runs keeps its key and its
 * slot while its lease lasts. */
void task_cancel(struct batch *batch, const struct task *task);

/* Fails a pending task, though it has retries left. */
void task_give_up(struct batch *batch, const struct task *task);

/* Gives a task that has failed all its retries again. */
void task_revive(struct batch *batch, const struct task *task);
