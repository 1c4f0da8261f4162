/* All that memory holds of a live task, and a heap that orders such entries. */
#pragma once

#include "base/bytes.h"
#include "model/wheel.h"

enum entry_place {
    PLACE_OUTSIDE, /* not due yet, or between two places */
    PLACE_READY,   /* in its queue's heap */
    PLACE_BLOCKED, /* due, but in its key's heap */
    PLACE_RUNNING,
};

enum {
    ENTRY_PAYLOAD_UNIT_BYTES = 8 * KIB
};

/* There can be tens of millions, so this is packed to fit a 64-byte chunk of malloc's. */
struct entry {
    struct timer timer; /* due_ms is the task's, also while the timer is not set */
    struct lane *lane;
    int64_t number : 54;
    unsigned place : 2;
    unsigned payload_units : 8; /* rounded down */
    int32_t priority;
    unsigned heap_index : 30;
    bool has_begun : 1; /* it has a key, and has had an attempt */
    bool is_rider : 1;  /* it runs in another task's call, and takes no slot */
};

/* By priority, then due time, then arrival. */
bool entry_runs_before(const struct entry *one, const struct entry *other);

/* Among the tasks of one key, those that have begun go first, and stay in their order. */
bool entry_runs_before_in_lane(const struct entry *one, const struct entry *other);

/* A zeroed heap is empty. */
struct entry_heap {
    struct entry **entries;
    uint32_t count;
    unsigned capacity : 31;
    bool is_lane : 1;
};

void entry_heap_deinit(struct entry_heap *heap);
void entry_heap_add(struct entry_heap *heap, struct entry *entry);
void entry_heap_remove(struct entry_heap *heap, const struct entry *entry);

/* The one to run first, or NULL. */
static inline struct entry *entry_heap_first(const struct entry_heap *heap)
{
    return heap->count > 0 ? heap->entries[0] : NULL;
}

/* The earliest due time in the heap, or INT64_MAX. No entry may have a lower priority than
 * `priority_min`. O(1) if all have that one. */
int64_t entry_heap_earliest_ms(const struct entry_heap *heap, int32_t priority_min);
