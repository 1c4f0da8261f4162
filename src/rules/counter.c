#include "rules/counter.h"

struct counting {
    const struct counter *counter;
    const struct threshold *threshold;
    const struct hit *hit;
};

static void add_to_group(const struct counting *counting, int64_t time_ms, int64_t count)
{
    const struct counter *counter = counting->counter;
    struct window *window = counter->open_window(0, counting->threshold, counter->context);
    struct mark mark = { time_ms, counting->hit->key, count };
    struct window_news news = window_add(window, mark, NULL);
    if (news.burst)
        counter->tell(&news, counting->hit, counter->context);
}

/* A rule that counts events counts an inner rule's bursts. For any other, the inner rule holds at
 * each event from the one that meets it, so that a long burst is still there when it ends. */
static void add_behind_stages(const struct counting *counting, size_t stage_count, int64_t time_ms,
                              int64_t count)
{
    if (stage_count == 0) {
        add_to_group(counting, time_ms, count);
        return;
    }
    const struct counter *counter = counting->counter;
    const struct stage *stage = &counting->hit->stages[stage_count - 1];
    const struct threshold *outer = stage_count > 1 ? &stage[-1].threshold : counting->threshold;

    g_autoptr(GArray) passed = marks_new();
    struct window_news news =
        window_add(counter->open_window(stage->window, &stage->threshold, counter->context),
                   (struct mark){ time_ms, stage->key, count }, passed);
    if (outer->kind == THRESHOLD_EVENTS) {
        if (news.is_opened)
            add_behind_stages(counting, stage_count - 1, news.burst->met_ms, 1);
        return;
    }
    for (guint i = 0; i < passed->len; i++)
        add_behind_stages(counting, stage_count - 1, marks_at(passed, i)->time_ms,
                          marks_at(passed, i)->count);
}

void counter_add(const struct counter *counter, const struct threshold *threshold,
                 const struct hit *hit)
{
    if (threshold->count > 0) {
        struct counting counting = { counter, threshold, hit };
        add_behind_stages(&counting, hit->stage_count, hit->time_ms, hit->weight);
        return;
    }
    struct recent_burst burst = { .seen = { hit->time_ms, hit->time_ms, hit->weight } };
    counter->tell(&(struct window_news){ &burst, .is_opened = true }, hit, counter->context);
}
