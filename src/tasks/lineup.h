/* Which of one queue's tasks may run next.
 *
 * The tasks of one key share a lane. A lane lets at most one of them into the queue's heap, so the
 * first of that heap can always run: nothing is ever searched or skipped. */
#pragma once

#include "tasks/entry.h"

#include <glib.h>

struct lane {
    struct lineup *lineup;
    struct entry *front;       /* unless the lane is busy: the first of those due, which is ready */
    struct entry_heap blocked; /* the others that are due */
    uint32_t entry_count;
    uint32_t busy_count; /* those that run or await a retry, and keep the others waiting */
    char *key;           /* NULL for the lane of the tasks without one, which blocks nothing */
};

struct lineup {
    struct entry_heap ready;
    struct lane keyless;
    GHashTable *lanes; /* by key */
    int64_t entry_count;
    int64_t running_count; /* of slots: riders are not counted */
    int32_t priority_min;  /* no entry has a lower one */
};

void lineup_init(struct lineup *lineup);

/* The entries are the caller's to free. */
void lineup_deinit(struct lineup *lineup);

/* Adds an entry that is not due yet. `key` may be NULL. */
void lineup_join(struct lineup *lineup, struct entry *entry, const char *key, bool has_begun);

/* From any place. Frees its slot and its key. */
void lineup_leave(struct entry *entry);

void lineup_set_due(struct entry *entry);

/* Takes a slot and the key, for a ready entry or for one whose lease outlived a restart. */
void lineup_set_running(struct entry *entry);

/* Frees the slot of a running entry, which keeps its key and is not due. */
void lineup_set_waiting(struct entry *entry);

/* Adds the next task that may share the running leader's call to it: one of the same key, or
 * likewise without one. NULL if the next to run is no such task. */
struct entry *lineup_take_rider(const struct entry *leader);

/* Whether other tasks of its key stand in the way of an entry that is not running. */
bool lineup_is_key_busy(const struct entry *entry);

/* The earliest due time of the entries that are due and do not run, or INT64_MAX. O(keys). */
int64_t lineup_oldest_due_ms(const struct lineup *lineup);
