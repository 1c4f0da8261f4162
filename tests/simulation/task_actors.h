/* Those who use a queue. Each draws its own habits, and tells the ledger what it sees. */
#pragma once

#include "ledger.h"

/* Clients create tasks, and repeat a request that ended in doubt. */
void task_clients_start(struct queue_record *queue);

/* Creates more tasks than a shard loads at once. They are never due, and have this key. */
void task_clients_flood(struct queue_record *queue);
#define FLOOD_KEY "flood"

/* Pull workers and a handler. Whichever the queue's settings leave out stands by for a reload. */
void task_workers_start(struct queue_record *queue);
void task_handler_start(struct queue_record *queue);

/* An operator looks at tasks, cancels and retries them, and pauses the queue. */
void task_operator_start(struct queue_record *queue);

/* In the calm: resumes the queue, and cancels what is left of a flood. */
void task_operator_tidy(struct queue_record *queue);

/* Asks for the task, and shows the answer to the ledger. */
void task_operator_look(struct task_record *task);
