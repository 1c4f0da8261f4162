#include "rules/marks.h"

GArray *marks_new(void)
{
    return g_array_new(false, false, sizeof(struct mark));
}

guint marks_find(const GArray *marks, int64_t time_ms)
{
    guint low = 0;
    for (guint high = marks->len; low < high;) {
        guint middle = low + (high - low) / 2;
        if (marks_at(marks, middle)->time_ms < time_ms)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* A log's clock is often too coarse to tell which event came first. So the marks of one time are in
 * the order that completes a sequence: by their first step, and then by their last. */
static bool comes_before(const struct mark *one, const struct mark *other)
{
    int64_t one_first_step = one->key & -one->key;
    int64_t other_first_step = other->key & -other->key;
    if (one->time_ms != other->time_ms)
        return one->time_ms < other->time_ms;
    if (one_first_step != other_first_step)
        return one_first_step < other_first_step;
    return one->key < other->key;
}

guint marks_add(GArray *marks, struct mark mark)
{
    guint index = marks_find(marks, mark.time_ms);
    while (index < marks->len && comes_before(marks_at(marks, index), &mark))
        index++;

    if (index < marks->len && !comes_before(&mark, marks_at(marks, index)))
        marks_at(marks, index)->count += mark.count;
    else
        g_array_insert_val(marks, index, mark);
    return index;
}

static void remove_between(GArray *marks, guint start, guint end)
{
    if (end > start)
        g_array_remove_range(marks, start, end - start);
}

void marks_remove(GArray *marks, int64_t first_ms, int64_t last_ms)
{
    remove_between(marks, marks_find(marks, first_ms), marks_find(marks, last_ms + 1));
}

void marks_keep_nearest(GArray *marks, guint length, int64_t time_ms, int64_t spared_ms)
{
    guint start = 0;
    guint end = marks->len;
    while (end - start > length) {
        int64_t before_ms = time_ms - marks_at(marks, start)->time_ms;
        int64_t after_ms = marks_at(marks, end - 1)->time_ms - time_ms;
        if (MAX(before_ms, after_ms) <= spared_ms)
            break;
        if (before_ms >= after_ms)
            start++;
        else
            end--;
    }
    g_array_set_size(marks, end);
    remove_between(marks, 0, start);
}

void marks_coarsen(GArray *marks, int64_t first_ms, int64_t last_ms, int64_t grain_ms)
{
    g_autoptr(GHashTable) latest = g_hash_table_new(g_int64_hash, g_int64_equal); /* by key */
    guint kept_end = marks_find(marks, first_ms);
    guint end = marks_find(marks, last_ms + 1);
    for (guint i = kept_end; i < end; i++) {
        struct mark mark = *marks_at(marks, i);
        struct mark *kept = g_hash_table_lookup(latest, &mark.key);
        if (kept && mark.time_ms - kept->time_ms <= grain_ms) {
            kept->count += mark.count;
        } else {
            kept = marks_at(marks, kept_end++);
            *kept = mark;
            g_hash_table_replace(latest, &kept->key, kept);
        }
    }
    remove_between(marks, kept_end, end);
}

void marks_pack(const GArray *marks, GString *out)
{
    int64_t previous_ms = 0;
    for (guint i = 0; i < marks->len; i++) {
        const struct mark *mark = marks_at(marks, i);
        pack_integer(out, mark->time_ms - previous_ms);
        pack_integer(out, mark->key);
        pack_integer(out, mark->count);
        previous_ms = mark->time_ms;
    }
}

void marks_unpack(GArray *marks, struct unpack *in)
{
    for (struct mark mark = { 0 }; in->rest.length > 0;) {
        mark.time_ms += unpack_integer(in);
        mark.key = unpack_integer(in);
        mark.count = unpack_integer(in);
        g_array_append_val(marks, mark);
    }
}
