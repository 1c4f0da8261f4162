#include "tasks/entry.h"

#include <glib.h>

#define HEAP_INDEX_MASK ((UINT32_C(1) << 30) - 1)

G_STATIC_ASSERT(sizeof(struct entry) <= 56);

bool entry_runs_before(const struct entry *one, const struct entry *other)
{
    if (one->priority != other->priority)
        return one->priority > other->priority;
    if (one->timer.due_ms != other->timer.due_ms)
        return one->timer.due_ms < other->timer.due_ms;
    return one->number < other->number;
}

bool entry_runs_before_in_lane(const struct entry *one, const struct entry *other)
{
    if (one->has_begun != other->has_begun)
        return one->has_begun;
    return one->has_begun ? one->number < other->number : entry_runs_before(one, other);
}

static bool precedes(const struct entry_heap *heap, const struct entry *one,
                     const struct entry *other)
{
    return heap->is_lane ? entry_runs_before_in_lane(one, other) : entry_runs_before(one, other);
}

void entry_heap_deinit(struct entry_heap *heap)
{
    g_free(heap->entries);
    *heap = (struct entry_heap){ 0 };
}

static void put(struct entry_heap *heap, uint32_t index, struct entry *entry)
{
    heap->entries[index] = entry;
    entry->heap_index = index & HEAP_INDEX_MASK;
}

/* Each moves a hole, and gives the index at which `entry` belongs in it. */
static uint32_t rise(struct entry_heap *heap, uint32_t hole, const struct entry *entry)
{
    while (hole > 0) {
        uint32_t parent = (hole - 1) / 2;
        if (!precedes(heap, entry, heap->entries[parent]))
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
            precedes(heap, heap->entries[child + 1], heap->entries[child]))
            child++;
        if (!precedes(heap, heap->entries[child], entry))
            break;
        put(heap, hole, heap->entries[child]);
    }
    return hole;
}

static void resize(struct entry_heap *heap, uint32_t capacity)
{
    heap->capacity = capacity & (2 * HEAP_INDEX_MASK + 1);
    heap->entries = g_renew(struct entry *, heap->entries, capacity);
}

void entry_heap_add(struct entry_heap *heap, struct entry *entry)
{
    if (heap->count == heap->capacity)
        resize(heap, MAX(2 * heap->count, 2));
    put(heap, rise(heap, heap->count++, entry), entry);
}

void entry_heap_remove(struct entry_heap *heap, const struct entry *entry)
{
    uint32_t hole = entry->heap_index;
    g_assert(hole < heap->count && heap->entries[hole] == entry);

    struct entry *last = heap->entries[--heap->count];
    if (last != entry)
        put(heap, sink(heap, rise(heap, hole, last), last), last);
    if (heap->count < heap->capacity / 8U)
        resize(heap, heap->capacity / 2U);
}

/* Below an entry of the lowest priority there are only later ones. */
static int64_t earliest_from(const struct entry_heap *heap, uint32_t index, int32_t priority_min)
{
    if (index >= heap->count)
        return INT64_MAX;
    const struct entry *entry = heap->entries[index];
    if (entry->priority == priority_min && !(heap->is_lane && entry->has_begun))
        return entry->timer.due_ms;

    int64_t left_ms = earliest_from(heap, 2 * index + 1, priority_min);
    int64_t right_ms = earliest_from(heap, 2 * index + 2, priority_min);
    return MIN(entry->timer.due_ms, MIN(left_ms, right_ms));
}

int64_t entry_heap_earliest_ms(const struct entry_heap *heap, int32_t priority_min)
{
    return earliest_from(heap, 0, priority_min);
}
