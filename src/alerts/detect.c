#include "alerts/detect.h"

#include "alerts/announce.h"
#include "alerts/feature.h"
#include "alerts/hits.h"
#include "base/duration.h"
#include "model/uid.h"

enum {
    /* A late event can still join any of a group's last few alerts. */
    RECENT_ALERTS_MAX = 4,

    /* A group is forgotten this long after its window has passed, by the wall clock. That lets a
     * sender catch up after an outage, its own or the server's. */
    FORGET_AFTER_MS = HOUR_MS,
};

struct window_row {
    struct row row;
    const char *rule;
    const char *group_fields;
    struct bytes marks;
    struct bytes alerts; /* the rows of the recent ones, packed, the oldest first */
};

static const struct column columns[] = {
    ROW_COLUMNS,
    COLUMN(struct window_row, rule, COLUMN_TEXT, .is_key = true),
    COLUMN(struct window_row, group_fields, COLUMN_TEXT, .is_key = true),
    COLUMN(struct window_row, marks, COLUMN_BYTES),
    COLUMN(struct window_row, alerts, COLUMN_BYTES),
};

const struct table window_table = {
    .name = "windows",
    TABLE_SHAPE(struct window_row, columns),
    .expires = true,
};

struct recent_alert {
    const struct alert *alert;
    enum news news;
};

/* A group while one message is applied to it. */
struct group {
    struct batch *batch;
    const struct hits *hits;
    struct window window;
    struct recent_alert recent[RECENT_ALERTS_MAX]; /* the oldest first */
    size_t recent_count;
};

static const struct window_row *find_row(struct batch *batch, const struct hits *hits)
{
    if (hits->threshold.count == 0)
        return NULL;
    return rows_find(&batch->rows, &window_table,
                     &(struct key){ { hits->rule, hits->group_fields } });
}

static void read_recent(struct group *group, const struct window_row *row)
{
    struct unpack in = { .rest = row->alerts };
    for (size_t i = 0; i < RECENT_ALERTS_MAX && in.rest.length > 0; i++) {
        const struct alert *alert =
            rows_get(&group->batch->rows, &alert_table, unpack_integer(&in));
        if (alert)
            group->recent[group->recent_count++] = (struct recent_alert){ alert, NEWS_NONE };
    }
}

static void fetch_hits(struct batch *batch, void *command)
{
    const struct window_row *row = find_row(batch, command);
    if (row)
        read_recent(&(struct group){ .batch = batch }, row);
}

static const struct alert *open_alert(struct batch *batch, const struct hits *hits,
                                      struct burst seen, const char *event)
{
    int64_t expires_ms = batch->now_ms + alerts_of(batch)->settings->keep_alerts_ms;
    struct alert alert = {
        .row = { rows_new_number(&batch->rows), hits->command.shard, expires_ms },
        .rule = hits->rule,
        .severity = hits->severity,
        .group_fields = hits->group_fields,
        .seen = seen,
        .created_ms = batch->now_ms,
        .nonce = uid_new_nonce(&batch->rng),
        .event = event,
    };
    return rows_insert(&batch->rows, &alert_table, &alert);
}

static void announce_recent(const struct group *group, size_t index)
{
    const struct recent_alert *recent = &group->recent[index];
    announce(group->batch, recent->alert, recent->news, group->hits->channels);
}

static void add_recent(struct group *group, const struct alert *alert)
{
    if (group->recent_count == RECENT_ALERTS_MAX) {
        announce_recent(group, 0);
        memmove(group->recent, group->recent + 1, --group->recent_count * sizeof *group->recent);
    }
    group->recent[group->recent_count++] = (struct recent_alert){ alert, NEWS_OPENED };
}

static bool join_recent(struct group *group, const struct hit *hit)
{
    for (size_t i = group->recent_count; i-- > 0;) {
        struct recent_alert *recent = &group->recent[i];
        struct burst seen = recent->alert->seen;
        if (window_extend(&group->window, hit->time_ms, hit->weight, &seen)) {
            ((struct alert *)rows_change(&group->batch->rows, recent->alert))->seen = seen;
            recent->news = MAX(recent->news, NEWS_GREW);
            return true;
        }
    }
    return false;
}

static void count_hit(struct group *group, const struct hit *hit)
{
    struct burst seen;
    if (!join_recent(group, hit) && window_add(&group->window, hit->time_ms, hit->weight, &seen))
        add_recent(group, open_alert(group->batch, group->hits, seen, hit->event));
}

static struct window_row *change_row(struct batch *batch, const struct hits *hits)
{
    const struct window_row *row = find_row(batch, hits);
    if (row)
        return rows_change(&batch->rows, row);

    struct window_row draft = {
        .row = { rows_new_number(&batch->rows), hits->command.shard },
        .rule = hits->rule,
        .group_fields = hits->group_fields,
    };
    return rows_insert(&batch->rows, &window_table, &draft);
}

static void save_group(const struct group *group, struct window_row *row)
{
    struct batch *batch = group->batch;
    g_autoptr(GString) packed = g_string_new(NULL);
    window_pack(&group->window, packed);
    row->marks = arena_bytes(&batch->arena, pack_result(packed));

    g_string_truncate(packed, 0);
    for (size_t i = 0; i < group->recent_count; i++)
        pack_integer(packed, group->recent[i].alert->row.number);
    row->alerts = arena_bytes(&batch->arena, pack_result(packed));

    /* In whole minutes, so that a busy group seldom moves in retention's index. */
    int64_t forget_ms = batch->now_ms + group->hits->threshold.within_ms + FORGET_AFTER_MS;
    row->row.expires_ms = forget_ms - forget_ms % MINUTE_MS + MINUTE_MS;
}

static void count_hits(struct batch *batch, const struct hits *hits)
{
    struct window_row *row = change_row(batch, hits);
    struct group group = { .batch = batch, .hits = hits };
    window_init(&group.window, &hits->threshold, row->marks);
    read_recent(&group, row);

    for (struct unpack list = { .rest = hits->list }; list.rest.length > 0;) {
        struct hit hit = hit_unpack(&list);
        count_hit(&group, &hit);
    }
    for (size_t i = 0; i < group.recent_count; i++)
        announce_recent(&group, i);
    save_group(&group, row);
    window_deinit(&group.window);
}

static void alert_on_each(struct batch *batch, const struct hits *hits)
{
    for (struct unpack list = { .rest = hits->list }; list.rest.length > 0;) {
        struct hit hit = hit_unpack(&list);
        struct burst seen = { hit.time_ms, hit.time_ms, hit.weight };
        announce(batch, open_alert(batch, hits, seen, hit.event), NEWS_OPENED, hits->channels);
    }
}

static void apply_hits(struct batch *batch, void *command)
{
    const struct hits *hits = command;
    if (hits->threshold.count > 0)
        count_hits(batch, hits);
    else
        alert_on_each(batch, hits);
}

const struct message_type hits_message = {
    .command_type = { fetch_hits, apply_hits },
    .name = "hits",
    .size = sizeof(struct hits),
    .decode = hits_decode,
};
