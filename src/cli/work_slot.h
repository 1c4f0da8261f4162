/* A slot sees one leased task at a time through: it runs the program, renews the lease meanwhile,
 * and reports the outcome. The program never outlives the lease. */
#pragma once

#include "cli/work_line.h"

enum work_phase {
    WORK_SERVING,
    WORK_DRAINING, /* no more tasks are taken, and a report is given up once its lease has ended */
    WORK_QUITTING, /* programs are stopped too, and a report is tried once */
};

/* What a worker's slots share. */
struct work_shop {
    struct event_base *loop;
    struct exec_pool *pool;
    const char *queue_path;     /* "/v1/queues/Q" */
    const char *const *command; /* the program and its arguments, then NULL */
    int64_t ttl_ms;
    int64_t timeout_ms;
    enum work_phase phase;

    /* The slot is free again. `trouble` is NULL, or says why the worker should not carry on. */
    void (*on_free)(struct work_shop *shop, const char *trouble);
};

/* Takes ownership of the line. */
struct work_slot *work_slot_new(struct work_shop *shop, struct work_line *line);

/* It must be free. */
void work_slot_free(struct work_slot *slot);

bool work_slot_is_free(const struct work_slot *slot);

/* `task` is an element of a lease's answer, which was asked for at `asked_us`. False if it is no
 * such thing. */
bool work_slot_take(struct work_slot *slot, const struct json *task, int64_t asked_us);

/* Stops the slot's program, if it has one, which fails its attempt. */
void work_slot_quit(struct work_slot *slot);
