#include "rules/span.h"

struct search {
    const struct threshold *threshold;
    const GArray *marks;
    guint start;       /* the first mark that may start a span */
    int64_t latest_ms; /* at which a span may start */
    guint end;         /* no span reaches this mark */
};

/* How far a run of marks gets towards a threshold that takes them in any order. */
struct tally {
    enum threshold_kind kind;
    int64_t total;
    GHashTable *value_marks; /* a key -> how many marks have it */
    int64_t step_marks[THRESHOLD_STEPS_MAX];
};

static void tally_value(struct tally *tally, const int64_t *key, int change)
{
    int before = GPOINTER_TO_INT(g_hash_table_lookup(tally->value_marks, key));
    g_hash_table_insert(tally->value_marks, (void *)key, GINT_TO_POINTER(before + change));
    tally->total += (before + change > 0) - (before > 0);
}

static void tally_steps(struct tally *tally, uint32_t steps, int change)
{
    for (; steps != 0; steps &= steps - 1) {
        int64_t *marks = &tally->step_marks[__builtin_ctz(steps)];
        tally->total += (*marks + change > 0) - (*marks > 0);
        *marks += change;
    }
}

/* `change` is 1 for a mark that joins the run, and -1 for one that leaves it. */
static void tally_mark(struct tally *tally, const struct mark *mark, int change)
{
    if (tally->kind == THRESHOLD_VALUES)
        tally_value(tally, &mark->key, change);
    else if (tally->kind == THRESHOLD_STEPS)
        tally_steps(tally, (uint32_t)mark->key, change);
    else
        tally->total += change * mark->count;
}

static bool slide(const struct search *search, struct tally *tally, struct span *span)
{
    for (guint start = search->start, next = start; next < search->end;) {
        const struct mark *first = marks_at(search->marks, start);
        const struct mark *last = marks_at(search->marks, next);
        if (first->time_ms > search->latest_ms)
            return false;
        if (last->time_ms - first->time_ms > search->threshold->within_ms) {
            tally_mark(tally, first, -1);
            start++;
            continue;
        }
        tally_mark(tally, last, 1);
        next++;
        if (tally->total >= search->threshold->count) {
            *span = (struct span){ first->time_ms, last->time_ms };
            return true;
        }
    }
    return false;
}

/* A span that also holds an earlier mark of this key gains nothing by this one. So a value that is
 * repeated all day costs no look at the whole day. */
static void skip_to_last_repeat(struct search *search, guint added)
{
    for (guint i = added; i-- > search->start;) {
        if (marks_at(search->marks, i)->key == marks_at(search->marks, added)->key) {
            search->start = marks_find(search->marks, marks_at(search->marks, i)->time_ms + 1);
            return;
        }
    }
}

static bool find_in_any_order(struct search *search, guint added, struct span *span)
{
    struct tally tally = { .kind = search->threshold->kind };
    if (tally.kind != THRESHOLD_EVENTS)
        skip_to_last_repeat(search, added);
    if (tally.kind != THRESHOLD_VALUES)
        return slide(search, &tally, span);
    if (search->end - search->start < search->threshold->count)
        return false;

    g_autoptr(GHashTable) value_marks = g_hash_table_new(g_int64_hash, g_int64_equal);
    tally.value_marks = value_marks;
    return slide(search, &tally, span);
}

static bool has_step(const struct mark *mark, int64_t step)
{
    return (mark->key >> step & 1) != 0;
}

/* Takes each step at the first chance, however long that takes. An event takes one step at most. */
static bool follow_steps(const struct search *search, struct span *span)
{
    int64_t step = 0;
    int64_t missing = search->threshold->count;
    for (guint i = search->start; i < search->end; i++) {
        const struct mark *mark = marks_at(search->marks, i);
        for (int64_t unused = mark->count; unused > 0 && has_step(mark, step);) {
            if (step == 0 && missing == search->threshold->count)
                span->start_ms = mark->time_ms;
            int64_t taken = MIN(unused, missing);
            unused -= taken;
            if ((missing -= taken) > 0)
                break;
            if (++step == search->threshold->step_count) {
                span->met_ms = mark->time_ms;
                return true;
            }
            missing = 1;
        }
    }
    return false;
}

static bool has_last_step_from(const struct search *search, guint index)
{
    for (; index < search->end; index++)
        if (has_step(marks_at(search->marks, index), search->threshold->step_count - 1))
            return true;
    return false;
}

/* A later start never ends sooner. So if one takes too long, so do all that are as far from its
 * end. */
static bool find_sequence(struct search *search, guint added, struct span *span)
{
    if (!has_last_step_from(search, added))
        return false;
    while (follow_steps(search, span) && span->start_ms <= search->latest_ms) {
        if (span->met_ms - span->start_ms <= search->threshold->within_ms)
            return true;
        search->start = marks_find(search->marks, span->met_ms - search->threshold->within_ms);
    }
    return false;
}

bool span_find(const struct threshold *threshold, const GArray *marks, guint added,
               int64_t earliest_ms, struct span *span)
{
    int64_t time_ms = marks_at(marks, added)->time_ms;
    struct search search = {
        .threshold = threshold,
        .marks = marks,
        .start = marks_find(marks, MAX(earliest_ms, time_ms - threshold->within_ms)),
        .latest_ms = time_ms,
        .end = marks_find(marks, time_ms + threshold->within_ms + 1),
    };
    if (threshold->kind == THRESHOLD_SEQUENCE)
        return find_sequence(&search, added, span);
    return find_in_any_order(&search, added, span);
}
