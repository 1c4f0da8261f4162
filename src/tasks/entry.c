#include "tasks/entry.h"

#include <glib.h>

G_STATIC_ASSERT(sizeof(struct entry) <= 56);

bool entry_runs_before(const struct entry *one, const struct entry *other)
{
    if (one->priority != other->priority)
        return one->priority > other->priority;
    if (one->timer.due_ms != other->timer.due_ms)
        return one->timer.due_ms < other->timer.due_ms;
    return one->number < other->number;
}

void entry_heap_deinit(struct entry_heap *heap)
{
    g_free(heap->entries);
    *heap = (struct entry_heap){ 0 };
}

static void put(struct entry_heap *heap, uint32_t index, struct entry *entry)
{
    heap->entries[index] = entry;
    entry->heap_index = index;
}

/* Each moves a hole, and gives the index at which `entry` belongs in it. */
static uint32_t rise(struct entry_heap *heap, uint32_t hole, const struct entry *entry)
{
    while (hole > 0) {
        uint32_t parent = (hole - 1) / 2;
        if (!entry_runs_before(entry, heap->entries[parent]))
            break;
        put(heap, hole, heap->entries[parent]);
        hole = parent;
    }
    return hole;
}

static uint32_t sink(struct entry_heap *heap, uint32_t hole, const struct entry *entry)
{
    for (uint32_t child; (child = 2 * hole + 1) < heap->count; hole = child) {
        if (child + 1 < heap->count &&
            entry_runs_before(heap->entries[child + 1], heap->entries[child]))
            child++;
        if (!entry_runs_before(heap->entries[child], entry))
            break;
        put(heap, hole, heap->entries[child]);
    }
    return hole;
}

static void resize(struct entry_heap *heap, uint32_t capacity)
{
    heap->capacity = capacity;
    heap->entries = g_renew(struct entry *, heap->entries, capacity);
}

void entry_heap_add(struct entry_heap *heap, struct entry *entry)
{
    if (heap->count == heap->capacity)
        resize(heap, MAX(2 * heap->capacity, 2));
    put(heap, rise(heap, heap->count++, entry), entry);
}

void entry_heap_remove(struct entry_heap *heap, const struct entry *entry)
{
    uint32_t hole = entry->heap_index;
    g_assert(hole < heap->count && heap->entries[hole] == entry);

    struct entry *last = heap->entries[--heap->count];
    if (last != entry)
        put(heap, sink(heap, rise(heap, hole, last), last), last);
    if (heap->count < heap->capacity / 8)
        resize(heap, heap->capacity / 2);
}
