#include "alerts/window.h"

/* Any span of `within` holds fewer marks than the threshold's count. The rest are for senders whose
 * events come much later, as when the logs of several hosts are sent one after the other. */
enum {
    SPARE_MARKS = 4096
};

struct mark {
    int64_t time_ms;
    int64_t count;
};

static struct mark *mark_at(const struct window *window, guint index)
{
    return &g_array_index(window->marks, struct mark, index);
}

void window_init(struct window *window, const struct threshold *threshold, struct bytes packed)
{
    *window = (struct window){ threshold, g_array_new(false, false, sizeof(struct mark)) };
    struct mark mark = { 0 };
    for (struct unpack in = { .rest = packed }; in.rest.length > 0;) {
        mark.time_ms += unpack_integer(&in);
        mark.count = unpack_integer(&in);
        g_array_append_val(window->marks, mark);
    }
}

void window_deinit(struct window *window)
{
    g_array_unref(window->marks);
}

void window_pack(const struct window *window, GString *out)
{
    for (guint i = 0; i < window->marks->len; i++) {
        pack_integer(out,
                     mark_at(window, i)->time_ms - (i > 0 ? mark_at(window, i - 1)->time_ms : 0));
        pack_integer(out, mark_at(window, i)->count);
    }
}

/* The index of the first mark at or after the time. */
static guint find_from(const struct window *window, int64_t time_ms)
{
    guint low = 0;
    for (guint high = window->marks->len; low < high;) {
        guint middle = low + (high - low) / 2;
        if (mark_at(window, middle)->time_ms < time_ms)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void add_mark(struct window *window, int64_t time_ms, int64_t count)
{
    guint index = find_from(window, time_ms);
    if (index < window->marks->len && mark_at(window, index)->time_ms == time_ms)
        mark_at(window, index)->count += count;
    else
        g_array_insert_vals(window->marks, index, &(struct mark){ time_ms, count }, 1);
}

static void drop_farthest(struct window *window, int64_t time_ms)
{
    while (window->marks->len > 2 * window->threshold->count + SPARE_MARKS) {
        guint last = window->marks->len - 1;
        bool is_first_farther =
            time_ms - mark_at(window, 0)->time_ms >= mark_at(window, last)->time_ms - time_ms;
        g_array_remove_index(window->marks, is_first_farther ? 0 : last);
    }
}

/* The earliest mark that starts a span which holds this time and meets the threshold, or NULL. */
static const struct mark *find_start(const struct window *window, int64_t time_ms)
{
    int64_t within_ms = window->threshold->within_ms;
    guint start = find_from(window, time_ms - within_ms);
    int64_t count = 0;
    for (guint end = start; start < window->marks->len; start++) {
        const struct mark *first = mark_at(window, start);
        if (first->time_ms > time_ms)
            break;
        for (; end < window->marks->len &&
               mark_at(window, end)->time_ms <= first->time_ms + within_ms;
             end++)
            count += mark_at(window, end)->count;
        if (count >= window->threshold->count)
            return first;
        if (end == window->marks->len)
            break;
        count -= first->count;
    }
    return NULL;
}

static void absorb(struct window *window, struct burst *burst)
{
    guint start = find_from(window, burst->first_ms);
    guint end = start;
    for (; end < window->marks->len; end++) {
        const struct mark *mark = mark_at(window, end);
        if (mark->time_ms - burst->last_ms > window->threshold->within_ms)
            break;
        burst->last_ms = MAX(burst->last_ms, mark->time_ms);
        burst->count += mark->count;
    }
    if (end > start)
        g_array_remove_range(window->marks, start, end - start);
}

bool window_add(struct window *window, int64_t time_ms, int64_t count, struct burst *burst)
{
    add_mark(window, time_ms, count);
    const struct mark *start = find_start(window, time_ms);
    if (!start) {
        drop_farthest(window, time_ms);
        return false;
    }
    *burst = (struct burst){ .first_ms = start->time_ms, .last_ms = start->time_ms };
    absorb(window, burst);
    return true;
}

bool window_extend(struct window *window, int64_t time_ms, int64_t count, struct burst *burst)
{
    int64_t within_ms = window->threshold->within_ms;
    if (time_ms < burst->first_ms - within_ms || time_ms > burst->last_ms + within_ms)
        return false;

    burst->first_ms = MIN(burst->first_ms, time_ms);
    burst->last_ms = MAX(burst->last_ms, time_ms);
    burst->count += count;
    absorb(window, burst);
    return true;
}
