#include "tasks/lineup.h"

#include "base/hash.h"

static void lane_free(void *data)
{
    struct lane *lane = data;
    entry_heap_deinit(&lane->blocked);
    g_free(lane->key);
    g_free(lane);
}

void lineup_init(struct lineup *lineup)
{
    *lineup = (struct lineup){
        .keyless.lineup = lineup,
        .lanes = g_hash_table_new_full(hash_text, g_str_equal, NULL, lane_free),
    };
}

void lineup_deinit(struct lineup *lineup)
{
    entry_heap_deinit(&lineup->ready);
    g_hash_table_unref(lineup->lanes);
}

static void move(struct entry *entry, enum entry_place place)
{
    struct lane *lane = entry->lane;
    if (entry->place == PLACE_READY)
        entry_heap_remove(&lane->lineup->ready, entry);
    else if (entry->place == PLACE_BLOCKED)
        entry_heap_remove(&lane->blocked, entry);
    else if (entry->place == PLACE_RUNNING)
        lane->lineup->running_count--;
    if (lane->front == entry)
        lane->front = NULL;

    entry->place = place & 3U;
    if (place == PLACE_READY)
        entry_heap_add(&lane->lineup->ready, entry);
    else if (place == PLACE_BLOCKED)
        entry_heap_add(&lane->blocked, entry);
    else if (place == PLACE_RUNNING)
        lane->lineup->running_count++;
}

/* Restores the lane's promise after any change to it. */
static void choose_front(struct lane *lane)
{
    const struct entry *rival = entry_heap_first(&lane->blocked);
    if (lane->front && (lane->holder || (rival && entry_runs_before(rival, lane->front))))
        move(lane->front, PLACE_BLOCKED);

    struct entry *first = entry_heap_first(&lane->blocked);
    if (first && !lane->front && !lane->holder) {
        move(first, PLACE_READY);
        lane->front = first;
    }
}

static void take_key(struct entry *entry)
{
    if (entry->lane->key) {
        entry->lane->holder = entry;
        choose_front(entry->lane);
    }
}

static struct lane *ensure_lane(struct lineup *lineup, const char *key)
{
    if (!key)
        return &lineup->keyless;

    struct lane *lane = g_hash_table_lookup(lineup->lanes, key);
    if (!lane) {
        lane = g_new(struct lane, 1);
        *lane = (struct lane){ .lineup = lineup, .key = g_strdup(key) };
        g_hash_table_insert(lineup->lanes, lane->key, lane);
    }
    return lane;
}

void lineup_join(struct lineup *lineup, struct entry *entry, const char *key, bool holds_key)
{
    entry->place = PLACE_OUTSIDE;
    entry->lane = ensure_lane(lineup, key);
    entry->lane->entry_count++;
    lineup->entry_count++;
    if (holds_key)
        take_key(entry);
}

void lineup_leave(struct entry *entry)
{
    struct lane *lane = entry->lane;
    move(entry, PLACE_OUTSIDE);
    if (lane->holder == entry)
        lane->holder = NULL;
    choose_front(lane);

    lane->lineup->entry_count--;
    if (--lane->entry_count == 0 && lane->key)
        g_hash_table_remove(lane->lineup->lanes, lane->key);
}

void lineup_set_due(struct entry *entry)
{
    g_assert(entry->place == PLACE_OUTSIDE);
    struct lane *lane = entry->lane;
    move(entry, !lane->key || lane->holder == entry ? PLACE_READY : PLACE_BLOCKED);
    choose_front(lane);
}

void lineup_set_running(struct entry *entry)
{
    move(entry, PLACE_RUNNING);
    take_key(entry);
}

void lineup_set_waiting(struct entry *entry)
{
    g_assert(entry->place == PLACE_RUNNING);
    move(entry, PLACE_OUTSIDE);
}
