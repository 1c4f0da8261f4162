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
    uint32_t heap_index;
};

/* By priority, then due time, then arrival. */
bool entry_runs_before(const struct entry *one, const struct entry *other);

/* A zeroed heap is empty. */
struct entry_heap {
    struct entry **entries;
    uint32_t count;
    uint32_t capacity;
};

void entry_heap_deinit(struct entry_heap *heap);
void entry_heap_add(struct entry_heap *heap, struct entry *entry);
void entry_heap_remove(struct entry_heap *heap, const struct entry *entry);

/* The one to run first, or NULL. */
static inline struct entry *entry_heap_first(const struct entry_heap *heap)
{
    return heap->count > 0 ? heap->entries[0] : NULL;
}
