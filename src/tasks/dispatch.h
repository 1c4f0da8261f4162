/* Hands a queue's ready tasks to its handler or its waiting workers. This happens once for each
 * queue, at the end of a batch, so a slot that the batch has freed is filled in the same commit. */
#pragma once

#include "tasks/queue.h"

/* Something about the queue has changed: dispatch it, and save it, before the batch ends. */
void queue_touch(struct batch *batch, struct queue *queue);

/* Frees the entry, and offers its slot and its key to other tasks. */
void dispatch_discard(struct batch *batch, struct entry *entry);
