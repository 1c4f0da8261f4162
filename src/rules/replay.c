#include "rules/replay.h"

#include "base/container.h"
#include "base/hash.h"
#include "base/list.h"
#include "rules/counter.h"
#include "rules/sifter.h"

enum {
    WINDOW_OVERHEAD_BYTES = 256 /* in the table, the array of marks and the allocator */
};

struct kept_window {
    struct link link;
    struct window window;
    const struct rule *rule;
    const char *group_fields; /* the end of the key */
    int64_t last_ms;          /* of its latest hit */
    size_t weight_bytes;
    char key[];
};

struct replay {
    struct sifter *sifter;
    replay_visitor *visit;
    void *context;
    struct replay_totals totals;

    GHashTable *windows; /* by key */
    struct link by_age;  /* of the windows, the longest idle first */
    size_t weight_bytes;
    size_t bytes_max;

    /* Of the current hit. */
    const struct rule *rule;
    const char *group_fields;
    GString *key;
    GPtrArray *touched;
};

/* A burst's `alert` is the address of a copy of the event that opened it. */
static char *opening_event(const struct recent_burst *burst)
{
    return (char *)(intptr_t)burst->alert;
}

static void close_alert(const struct replay *replay, const struct rule *rule,
                        const char *group_fields, const struct recent_burst *burst)
{
    g_autofree char *event = opening_event(burst);
    if (event)
        replay->visit(&(struct replay_alert){ rule, group_fields, burst->seen, event },
                      replay->context);
}

static struct kept_window *add_window(struct replay *replay, const struct threshold *threshold)
{
    size_t key_bytes = replay->key->len + 1;
    struct kept_window *kept = g_malloc0(sizeof *kept + key_bytes);
    memcpy(kept->key, replay->key->str, key_bytes);
    kept->rule = replay->rule;
    kept->group_fields = kept->key + replay->key->len - strlen(replay->group_fields);
    window_init(&kept->window, threshold, bytes_of(""));
    g_hash_table_insert(replay->windows, kept->key, kept);
    return kept;
}

static struct window *open_window(int64_t number, const struct threshold *threshold, void *context)
{
    struct replay *replay = context;
    g_string_append_c(g_string_assign(replay->key, replay->rule->name), '\n');
    if (number != 0)
        g_string_append_printf(replay->key, "%" G_GINT64_FORMAT, number);
    g_string_append(replay->key, replay->group_fields);

    struct kept_window *kept = g_hash_table_lookup(replay->windows, replay->key->str);
    if (!kept)
        kept = add_window(replay, threshold);
    g_ptr_array_add(replay->touched, kept);
    return &kept->window;
}

static void record_news(const struct window_news *news, const struct hit *hit, void *context)
{
    const struct replay *replay = context;
    close_alert(replay, replay->rule, replay->group_fields, &news->closed);
    if (news->is_opened)
        news->burst->alert = (intptr_t)g_strdup(hit->event);
    if (replay->rule->threshold.count == 0)
        close_alert(replay, replay->rule, replay->group_fields, news->burst);
}

static size_t weigh(const struct kept_window *kept)
{
    size_t bytes = sizeof *kept + strlen(kept->key) + WINDOW_OVERHEAD_BYTES +
                   2 * sizeof(struct mark) * kept->window.marks->len;
    for (size_t i = 0; i < kept->window.recent_count; i++)
        if (opening_event(&kept->window.recent[i]))
            bytes += strlen(opening_event(&kept->window.recent[i]));
    return bytes;
}

/* A weight never falls, since an array keeps the room that it once needed. */
static void note_use(struct replay *replay, struct kept_window *kept, int64_t time_ms)
{
    size_t weight_bytes = weigh(kept);
    if (weight_bytes > kept->weight_bytes) {
        replay->weight_bytes += weight_bytes - kept->weight_bytes;
        kept->weight_bytes = weight_bytes;
    }
    kept->last_ms = time_ms;
    list_remove(&kept->link);
    list_append(&replay->by_age, &kept->link);
}

static struct kept_window *idlest(const struct replay *replay)
{
    return CONTAINER_OF(replay->by_age.next, struct kept_window, link);
}

static void forget(struct replay *replay, struct kept_window *kept)
{
    for (size_t i = 0; i < kept->window.recent_count; i++)
        close_alert(replay, kept->rule, kept->group_fields, &kept->window.recent[i]);
    replay->weight_bytes -= kept->weight_bytes;
    g_hash_table_remove(replay->windows, kept->key);
    list_remove(&kept->link);
    window_deinit(&kept->window);
    g_free(kept);
}

static void count_hit(const struct rule *rule, const char *group_fields, const struct hit *hit,
                      void *context)
{
    struct replay *replay = context;
    replay->rule = rule;
    replay->group_fields = group_fields;
    counter_add(&(struct counter){ open_window, record_news, replay }, &rule->threshold, hit);

    for (guint i = 0; i < replay->touched->len; i++)
        note_use(replay, replay->touched->pdata[i], hit->time_ms);
    g_ptr_array_set_size(replay->touched, 0);

    while (replay->weight_bytes > replay->bytes_max) {
        struct kept_window *kept = idlest(replay);
        replay->totals.crowded_count +=
            ABS(hit->time_ms - kept->last_ms) <= kept->window.threshold.within_ms;
        forget(replay, kept);
    }
}

struct replay *replay_new(const struct rule_index *index, size_t bytes_max, replay_visitor *visit,
                          void *context)
{
    struct replay *replay = g_new(struct replay, 1);
    *replay = (struct replay){
        .sifter = sifter_new(index, count_hit, replay),
        .visit = visit,
        .context = context,
        .totals = { .first_ms = INT64_MAX, .last_ms = INT64_MIN },
        .windows = g_hash_table_new(hash_text, g_str_equal),
        .bytes_max = bytes_max,
        .key = g_string_new(NULL),
        .touched = g_ptr_array_new(),
    };
    list_init(&replay->by_age);
    return replay;
}

void replay_add(struct replay *replay, const struct event *event)
{
    struct replay_totals *totals = &replay->totals;
    totals->event_count++;
    totals->decoded_count += event->is_decoded;
    totals->undated_count += event->is_undated;
    totals->first_ms = MIN(totals->first_ms, event->time_ms);
    totals->last_ms = MAX(totals->last_ms, event->time_ms);
    totals->ungrouped_count += sifter_sift(replay->sifter, event);
}

struct replay_totals replay_finish(struct replay *replay)
{
    while (!list_is_empty(&replay->by_age))
        forget(replay, idlest(replay));

    struct replay_totals totals = replay->totals;
    sifter_free(replay->sifter);
    g_hash_table_unref(replay->windows);
    g_string_free(replay->key, true);
    g_ptr_array_unref(replay->touched);
    g_free(replay);
    return totals;
}
