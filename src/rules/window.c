#include "rules/window.h"

#include "rules/span.h"

enum {
    ROOM_MARKS = 512,  /* made at a time, so that a full window is not thinned for each event */
    GRAINS_MAX = 1024, /* that `within` is divided into, when times must be coarsened */
};

void window_init(struct window *window, const struct threshold *threshold, struct bytes packed)
{
    *window = (struct window){ *threshold, marks_new() };
    struct unpack in = { .rest = packed };
    int64_t kind = unpack_integer(&in);
    int64_t step_count = unpack_integer(&in);
    if (kind != threshold->kind || step_count != threshold->step_count)
        return;

    int64_t recent_count = unpack_integer(&in);
    for (int64_t i = 0; i < MIN(recent_count, WINDOW_BURSTS_MAX); i++) {
        struct recent_burst *burst = &window->recent[window->recent_count++];
        burst->seen.first_ms = unpack_integer(&in);
        burst->seen.last_ms = unpack_integer(&in);
        burst->seen.count = unpack_integer(&in);
        burst->met_ms = unpack_integer(&in);
        burst->alert = unpack_integer(&in);
    }
    marks_unpack(window->marks, &in);
}

void window_deinit(struct window *window)
{
    g_array_unref(window->marks);
}

void window_pack(const struct window *window, GString *out)
{
    pack_integer(out, window->threshold.kind);
    pack_integer(out, window->threshold.step_count);
    pack_integer(out, (int64_t)window->recent_count);
    for (size_t i = 0; i < window->recent_count; i++) {
        const struct recent_burst *burst = &window->recent[i];
        pack_integer(out, burst->seen.first_ms);
        pack_integer(out, burst->seen.last_ms);
        pack_integer(out, burst->seen.count);
        pack_integer(out, burst->met_ms);
        pack_integer(out, burst->alert);
    }
    marks_pack(window->marks, out);
}

void window_forget(struct window *window, size_t recent_index)
{
    struct recent_burst *burst = &window->recent[recent_index];
    marks_remove(window->marks, burst->seen.first_ms, burst->seen.last_ms);
    memmove(burst, burst + 1, (--window->recent_count - recent_index) * sizeof *burst);
}

/* Of the bursts that start at the time or before it, the latest; or NULL. */
static struct recent_burst *find_started(struct window *window, int64_t time_ms)
{
    struct recent_burst *found = NULL;
    for (size_t i = 0; i < window->recent_count; i++) {
        struct recent_burst *burst = &window->recent[i];
        if (burst->seen.first_ms <= time_ms &&
            (!found || burst->seen.first_ms > found->seen.first_ms))
            found = burst;
    }
    return found;
}

/* When the first burst after the time starts, or INT64_MAX. */
static int64_t next_start_ms(const struct window *window, int64_t time_ms)
{
    int64_t start_ms = INT64_MAX;
    for (size_t i = 0; i < window->recent_count; i++)
        if (window->recent[i].seen.first_ms > time_ms)
            start_ms = MIN(start_ms, window->recent[i].seen.first_ms);
    return start_ms;
}

/* Counts into the run the marks from this time on, until a quiet spell or another burst. */
static void gather(const struct window *window, struct burst *run, int64_t from_ms)
{
    int64_t end_ms = next_start_ms(window, run->last_ms);
    for (guint i = marks_find(window->marks, from_ms); i < window->marks->len; i++) {
        const struct mark *mark = marks_at(window->marks, i);
        if (mark->time_ms >= end_ms || mark->time_ms - run->last_ms > window->threshold.within_ms)
            break;
        run->last_ms = mark->time_ms;
        run->count += mark->count;
    }
}

static void pass_on(const struct window *window, int64_t first_ms, int64_t last_ms, GArray *passed)
{
    if (!passed)
        return;
    guint start = marks_find(window->marks, first_ms);
    guint end = marks_find(window->marks, last_ms + 1);
    if (end > start)
        g_array_append_vals(passed, marks_at(window->marks, start), end - start);
}

static void extend(struct window *window, struct burst *seen, int64_t time_ms, GArray *passed)
{
    if (time_ms <= seen->last_ms)
        return;
    int64_t from_ms = seen->last_ms + 1;
    seen->last_ms = time_ms;
    gather(window, seen, from_ms);
    pass_on(window, from_ms, seen->last_ms, passed);
    marks_remove(window->marks, from_ms, seen->last_ms);
}

static struct window_news open_burst(struct window *window, struct burst seen)
{
    struct window_news news = { .is_opened = true };
    if (window->recent_count == WINDOW_BURSTS_MAX) {
        news.closed = window->recent[0];
        window_forget(window, 0);
    }
    news.burst = &window->recent[window->recent_count++];
    *news.burst = (struct recent_burst){ seen, .met_ms = seen.last_ms + 1 };
    return news;
}

/* The marks from this time on are a new burst, or the true start of one that they lead up to. */
static struct window_news start_burst(struct window *window, int64_t start_ms)
{
    struct burst run = { start_ms, start_ms };
    gather(window, &run, start_ms);
    int64_t next_ms = next_start_ms(window, run.last_ms);
    if (next_ms - window->threshold.within_ms > run.last_ms)
        return open_burst(window, run);

    struct recent_burst *next = find_started(window, next_ms);
    next->seen.first_ms = start_ms;
    next->seen.count += run.count;
    return (struct window_news){ next };
}

/* `burst` is the one that the events lie in, before its `met_ms`; or NULL. */
static struct window_news add_mark(struct window *window, struct mark mark,
                                   struct recent_burst *burst, GArray *passed)
{
    struct window_news news = { burst };
    const struct recent_burst *earlier =
        find_started(window, burst ? burst->seen.first_ms - 1 : mark.time_ms);
    struct span span;
    if (!span_find(&window->threshold, window->marks, marks_add(window->marks, mark),
                   earlier ? earlier->seen.last_ms + 1 : INT64_MIN, &span))
        return news;

    if (!burst || span.start_ms < burst->seen.first_ms)
        news = start_burst(window, span.start_ms);
    if (span.met_ms < news.burst->met_ms) {
        pass_on(window, span.met_ms, news.burst->met_ms - 1, passed);
        marks_remove(window->marks, span.met_ms + 1, news.burst->seen.last_ms);
        news.burst->met_ms = span.met_ms;
    }
    return news;
}

/* Marks out of the latest event's reach go first. If that is not enough, as when one value comes
 * thousands of times, times are coarsened, so that a flood cannot push the other values out. */
static void make_room(struct window *window, int64_t time_ms)
{
    guint length = (guint)(2 * window->threshold.count + WINDOW_SPARE_MARKS);
    if (window->marks->len <= length + ROOM_MARKS)
        return;

    int64_t within_ms = window->threshold.within_ms;
    marks_keep_nearest(window->marks, length, time_ms, within_ms);

    const struct recent_burst *earlier = find_started(window, time_ms);
    int64_t first_ms = earlier ? earlier->seen.last_ms + 1 : INT64_MIN;
    int64_t last_ms = next_start_ms(window, time_ms) - 1;
    for (int64_t grain_ms = within_ms / GRAINS_MAX + 1;
         window->marks->len > length && grain_ms <= within_ms; grain_ms *= 2)
        marks_coarsen(window->marks, first_ms, last_ms, grain_ms);
    marks_keep_nearest(window->marks, length, time_ms, -1);
}

struct window_news window_add(struct window *window, struct mark mark, GArray *passed)
{
    struct recent_burst *burst = find_started(window, mark.time_ms);
    if (burst && mark.time_ms - burst->seen.last_ms > window->threshold.within_ms)
        burst = NULL;
    if (burst)
        burst->seen.count += mark.count;

    if (!burst || mark.time_ms < burst->met_ms) {
        struct window_news news = add_mark(window, mark, burst, passed);
        make_room(window, mark.time_ms);
        return news;
    }
    if (passed)
        g_array_append_val(passed, mark);
    extend(window, &burst->seen, mark.time_ms, passed);
    return (struct window_news){ burst };
}
