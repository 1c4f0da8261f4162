#include "naive_bursts.h"

static bool lies_in(const struct mark *event, int64_t first_ms, int64_t last_ms)
{
    return event->time_ms >= first_ms && event->time_ms <= last_ms;
}

/* Tries every way to give the places from `place` on an event each. The first `count` places are
 * the first step's. */
static bool has_sequence(const struct threshold *threshold, const GArray *events, bool *is_used,
                         int64_t place, guint from, int64_t first_ms)
{
    int64_t step = MAX(0, place - threshold->count + 1);
    if (step == threshold->step_count)
        return true;
    for (guint i = from; i < events->len; i++) {
        const struct mark *event = marks_at(events, i);
        if (is_used[i] || event->time_ms < first_ms || !(event->key >> step & 1))
            continue;
        is_used[i] = true;
        bool is_found = has_sequence(threshold, events, is_used, place + 1,
                                     place + 1 < threshold->count ? i : 0, event->time_ms);
        is_used[i] = false;
        if (is_found)
            return true;
    }
    return false;
}

static bool meets(const struct threshold *threshold, const GArray *events)
{
    g_autoptr(GHashTable) values = g_hash_table_new(g_int64_hash, g_int64_equal);
    uint64_t steps = 0;
    for (guint i = 0; i < events->len; i++) {
        g_hash_table_add(values, &marks_at(events, i)->key);
        steps |= (uint64_t)marks_at(events, i)->key;
    }
    g_autofree bool *is_used = g_new0(bool, events->len);
    switch (threshold->kind) {
    case THRESHOLD_EVENTS:
        return events->len >= threshold->count;
    case THRESHOLD_VALUES:
        return g_hash_table_size(values) >= threshold->count;
    case THRESHOLD_STEPS:
        return __builtin_popcountll(steps) >= threshold->count;
    case THRESHOLD_SEQUENCE:
        return has_sequence(threshold, events, is_used, 0, 0, INT64_MIN);
    }
    g_assert_not_reached();
}

/* When the events from this one's time on meet the threshold, or -1. */
static int64_t find_met_ms(const struct threshold *threshold, const GArray *sorted,
                           const struct mark *start)
{
    if (threshold->kind == THRESHOLD_SEQUENCE && !(start->key & 1))
        return -1;
    g_autoptr(GArray) span = marks_new();
    for (guint i = 0; i < sorted->len; i++) {
        const struct mark *event = marks_at(sorted, i);
        if (lies_in(event, start->time_ms, start->time_ms + threshold->within_ms) &&
            meets(threshold, g_array_append_vals(span, event, 1)))
            return event->time_ms;
    }
    return -1;
}

/* For anything that starts with a time. */
static int compare_times(const void *one, const void *other)
{
    return (*(const int64_t *)one > *(const int64_t *)other) -
           (*(const int64_t *)one < *(const int64_t *)other);
}

GArray *naive_bursts(const struct threshold *threshold, const GArray *events)
{
    g_autoptr(GArray) sorted = g_array_append_vals(marks_new(), events->data, events->len);
    g_array_sort(sorted, compare_times);

    GArray *bursts = g_array_new(false, false, sizeof(struct recent_burst));
    struct burst seen = { .last_ms = INT64_MIN };
    for (guint i = 0; i < sorted->len; i++) {
        const struct mark *start = marks_at(sorted, i);
        int64_t met_ms = start->time_ms > seen.last_ms ? find_met_ms(threshold, sorted, start) : -1;
        if (met_ms < 0)
            continue;
        seen = (struct burst){ start->time_ms, start->time_ms };
        for (guint j = 0; j < sorted->len; j++) {
            if (lies_in(marks_at(sorted, j), seen.first_ms, seen.last_ms + threshold->within_ms)) {
                seen.last_ms = marks_at(sorted, j)->time_ms;
                seen.count++;
            }
        }
        g_array_append_vals(bursts, &(struct recent_burst){ seen, met_ms }, 1);
    }
    return bursts;
}

void naive_passed(const GArray *bursts, const GArray *events, GArray *passed)
{
    for (guint i = 0; i < bursts->len; i++) {
        const struct recent_burst *burst = &g_array_index(bursts, struct recent_burst, i);
        for (guint j = 0; j < events->len; j++)
            if (lies_in(marks_at(events, j), burst->met_ms, burst->seen.last_ms))
                g_array_append_vals(passed, marks_at(events, j), 1);
    }
}

size_t naive_join(GArray *bursts, int64_t within_ms)
{
    g_array_sort(bursts, compare_times);
    size_t join_count = 0;
    for (guint i = bursts->len; i-- > 1;) {
        struct burst *earlier = &g_array_index(bursts, struct recent_burst, i - 1).seen;
        const struct burst *later = &g_array_index(bursts, struct recent_burst, i).seen;
        if (later->first_ms - earlier->last_ms <= within_ms) {
            *earlier =
                (struct burst){ earlier->first_ms, later->last_ms, earlier->count + later->count };
            g_array_remove_index(bursts, i);
            join_count++;
        }
    }
    return join_count;
}

char *naive_describe(const GArray *bursts)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < bursts->len; i++) {
        struct burst seen = g_array_index(bursts, struct recent_burst, i).seen;
        g_string_append_printf(text, "%" G_GINT64_FORMAT "-%" G_GINT64_FORMAT ":%d ", seen.first_ms,
                               seen.last_ms, (int)seen.count);
    }
    return g_strchomp(g_string_free(text, false));
}

/* The count holds the delay meanwhile. */
static int compare_arrivals(const void *one, const void *other)
{
    const struct mark *marks[] = { one, other };
    return compare_times(&(int64_t){ marks[0]->time_ms + marks[0]->count },
                         &(int64_t){ marks[1]->time_ms + marks[1]->count });
}

void naive_delay(GArray *events, struct rng *rng, int64_t delay_ms)
{
    for (guint i = 0; i < events->len; i++)
        marks_at(events, i)->count = rng_between(rng, 0, delay_ms);
    g_array_sort(events, compare_arrivals);
    for (guint i = 0; i < events->len; i++)
        marks_at(events, i)->count = 1;
}
