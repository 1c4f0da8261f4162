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

static bool keeps_lane_busy(const struct entry *entry)
{
    return entry->has_begun && (entry->place == PLACE_OUTSIDE || entry->place == PLACE_RUNNING);
}

/* These two keep the heaps and the counts in step with an entry's place and flags. */
static void take_out(struct entry *entry)
{
    struct lane *lane = entry->lane;
    if (entry->place == PLACE_READY)
        entry_heap_remove(&lane->lineup->ready, entry);
    else if (entry->place == PLACE_BLOCKED)
        entry_heap_remove(&lane->blocked, entry);
    else if (entry->place == PLACE_RUNNING && !entry->is_rider)
        lane->lineup->running_count--;

    lane->busy_count -= keeps_lane_busy(entry);
    entry->is_rider = false;
    if (lane->front == entry)
        lane->front = NULL;
}

static void put_in(struct entry *entry, enum entry_place place)
{
    struct lane *lane = entry->lane;
    entry->place = place & 3U;
    entry->has_begun |= place == PLACE_RUNNING && lane->key;
    lane->busy_count += keeps_lane_busy(entry);

    if (place == PLACE_READY)
        entry_heap_add(&lane->lineup->ready, entry);
    else if (place == PLACE_BLOCKED)
        entry_heap_add(&lane->blocked, entry);
    else if (place == PLACE_RUNNING && !entry->is_rider)
        lane->lineup->running_count++;
}

static void move(struct entry *entry, enum entry_place place)
{
    take_out(entry);
    put_in(entry, place);
}

/* Restores the lane's promise after any change to it. */
static void choose_front(struct lane *lane)
{
    const struct entry *rival = entry_heap_first(&lane->blocked);
    if (lane->front &&
        (lane->busy_count > 0 || (rival && entry_runs_before_in_lane(rival, lane->front))))
        move(lane->front, PLACE_BLOCKED);

    struct entry *first = entry_heap_first(&lane->blocked);
    if (first && !lane->front && lane->busy_count == 0) {
        move(first, PLACE_READY);
        lane->front = first;
    }
}

static struct lane *ensure_lane(struct lineup *lineup, const char *key)
{
    if (!key)
        return &lineup->keyless;

    struct lane *lane = g_hash_table_lookup(lineup->lanes, key);
    if (!lane) {
        lane = g_new(struct lane, 1);
        *lane = (struct lane){ .lineup = lineup, .blocked.is_lane = true, .key = g_strdup(key) };
        g_hash_table_insert(lineup->lanes, lane->key, lane);
    }
    return lane;
}

void lineup_join(struct lineup *lineup, struct entry *entry, const char *key, bool has_begun)
{
    bool is_first = lineup->entry_count++ == 0;
    lineup->priority_min = is_first ? entry->priority : MIN(lineup->priority_min, entry->priority);
    entry->lane = ensure_lane(lineup, key);
    entry->lane->entry_count++;
    entry->has_begun = has_begun && key;
    put_in(entry, PLACE_OUTSIDE);
    choose_front(entry->lane);
}

void lineup_leave(struct entry *entry)
{
    struct lane *lane = entry->lane;
    take_out(entry);
    choose_front(lane);

    lane->lineup->entry_count--;
    if (--lane->entry_count == 0 && lane->key)
        g_hash_table_remove(lane->lineup->lanes, lane->key);
}

void lineup_set_due(struct entry *entry)
{
    g_assert(entry->place == PLACE_OUTSIDE);
    move(entry, entry->lane->key ? PLACE_BLOCKED : PLACE_READY);
    choose_front(entry->lane);
}

void lineup_set_running(struct entry *entry)
{
    move(entry, PLACE_RUNNING);
    choose_front(entry->lane);
}

void lineup_set_waiting(struct entry *entry)
{
    g_assert(entry->place == PLACE_RUNNING);
    move(entry, PLACE_OUTSIDE);
}

struct entry *lineup_take_rider(const struct entry *leader)
{
    const struct lane *lane = leader->lane;
    struct entry *rider = entry_heap_first(lane->key ? &lane->blocked : &lane->lineup->ready);
    if (!rider || rider->lane != lane)
        return NULL;

    take_out(rider);
    rider->is_rider = true;
    put_in(rider, PLACE_RUNNING);
    return rider;
}

bool lineup_is_key_busy(const struct entry *entry)
{
    if (entry->place != PLACE_OUTSIDE)
        return entry->place == PLACE_BLOCKED;
    return entry->lane->busy_count > keeps_lane_busy(entry);
}

int64_t lineup_oldest_due_ms(const struct lineup *lineup)
{
    int64_t oldest_ms = entry_heap_earliest_ms(&lineup->ready, lineup->priority_min);
    GHashTableIter lanes;
    g_hash_table_iter_init(&lanes, lineup->lanes);
    for (void *lane; g_hash_table_iter_next(&lanes, NULL, &lane);) {
        int64_t due_ms =
            entry_heap_earliest_ms(&((struct lane *)lane)->blocked, lineup->priority_min);
        oldest_ms = MIN(oldest_ms, due_ms);
    }
    return oldest_ms;
}
