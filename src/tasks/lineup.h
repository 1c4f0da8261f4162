/* Which of one queue's tasks may run next.
 *
 * The tasks of one key share a lane. A lane lets at most one of them into the queue's heap, so the
 * first of that heap can always run: nothing is ever searched or skipped. */
#pragma once

#include "tasks/entry.h"

#include <glib.h>

struct lane {
    struct lineup *lineup;
    struct entry *holder;      /* it runs or awaits a retry, and keeps the others waiting */
    struct entry *front;       /* without a holder: the first of those due, which is ready */
    struct entry_heap blocked; /* the others that are due */
    size_t entry_count;
    char *key; /* NULL for the lane of the tasks without one, which blocks nothing */
};

struct lineup {
    struct entry_heap ready;
    struct lane keyless;
    GHashTable *lanes; /* by key */
    int64_t entry_count;
    int64_t running_count;
};

void lineup_init(struct lineup *lineup);

/* The entries are the caller's to free. */
void lineup_deinit(struct lineup *lineup);

/* Adds an entry that is not due yet. `key` may be NULL. */
void lineup_join(struct lineup *lineup, struct entry *entry, const char *key, bool holds_key);

/* From any place. Frees its slot and its key. */
void lineup_leave(struct entry *entry);

void lineup_set_due(struct entry *entry);

/* Takes a slot and the key, for the first ready entry or for one whose lease outlived a restart. */
void lineup_set_running(struct entry *entry);

/* Frees the slot of a running entry, which keeps its key and is not due. */
void lineup_set_waiting(struct entry *entry);
