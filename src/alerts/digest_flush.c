#include "alerts/digest_flush.h"

#include "alerts/feature.h"
#include "alerts/notification.h"
#include "base/container.h"

struct flush {
    struct command command;
    int64_t digest_number;
};

/* Fills `entries` with the digest's, and gives their count. */
static size_t get_entries(struct batch *batch, const struct digest *digest,
                          const struct digest_entry *entries[DIGEST_LISTED_ALERTS_MAX])
{
    size_t count = 0;
    struct unpack in = { .rest = digest->entries };
    for (size_t i = 0; i < DIGEST_LISTED_ALERTS_MAX && in.rest.length > 0; i++) {
        unpack_integer(&in);
        entries[count] = rows_get(&batch->rows, &digest_entry_table, unpack_integer(&in));
        count += entries[count] != NULL;
    }
    return count;
}

static void fetch_flush(struct batch *batch, void *command)
{
    const struct digest *digest =
        rows_get(&batch->rows, &digest_table, ((struct flush *)command)->digest_number);
    const struct digest_entry *entries[DIGEST_LISTED_ALERTS_MAX];
    if (digest)
        get_entries(batch, digest, entries);
}

static void notify(struct batch *batch, const struct digest *digest)
{
    const struct digest_entry *entries[DIGEST_LISTED_ALERTS_MAX];
    const char *alerts[DIGEST_LISTED_ALERTS_MAX];
    size_t listed_count = get_entries(batch, digest, entries);
    for (size_t i = 0; i < listed_count; i++) {
        alerts[i] = entries[i]->alert;
        rows_delete(&batch->rows, entries[i]);
    }
    struct notification notification = {
        .channel = digest->channel,
        .group_fields = digest->group_fields,
        .is_urgent = g_str_equal(digest->pace, DIGEST_PACE_URGENT),
        .count = digest->count,
        .alerts = alerts,
        .listed_count = listed_count,
    };
    notification_send(batch, (unsigned)digest->row.shard, &notification);
}

static void apply_flush(struct batch *batch, void *command)
{
    const struct digest *stored =
        rows_get(&batch->rows, &digest_table, ((struct flush *)command)->digest_number);
    if (!stored)
        return;

    notify(batch, stored);
    struct digest *digest = rows_change(&batch->rows, stored);
    digest->due_ms = batch->now_ms + digest_timing(batch, digest).every_ms;
    digest->row.expires_ms = digest->due_ms;
    digest->count = 0;
    digest->listed_count = 0;
    digest->listed_bytes = 0;
    digest->entries = (struct bytes){ 0 };
}

static const struct command_type flush_command = { fetch_flush, apply_flush };

struct digest_timer {
    struct timer timer;
    struct link link; /* in its shard's list */
    struct row digest;
};

static void free_timer(struct digest_timer *timer)
{
    timer_cancel(&timer->timer);
    list_remove(&timer->link);
    g_free(timer);
}

static void expire(struct batch *batch, struct timer *expired)
{
    struct digest_timer *timer = CONTAINER_OF(expired, struct digest_timer, timer);
    struct flush *flush =
        batch_follow(batch, &flush_command, (unsigned)timer->digest.shard, sizeof *flush);
    flush->digest_number = timer->digest.number;
    free_timer(timer);
}

void digest_set_timer(struct batch *batch, const struct digest *digest)
{
    static const struct timer_type type = { .expire = expire };
    struct digest_timer *timer = g_new0(struct digest_timer, 1);
    timer->digest = digest->row;
    list_append(&alerts_of(batch)->digest_timers[digest->row.shard], &timer->link);
    wheel_set(&batch->wheel, &timer->timer, &type, digest->due_ms);
}

void digest_free_timers(struct link *timers)
{
    for (struct link *link; (link = list_pop(timers));)
        free_timer(CONTAINER_OF(link, struct digest_timer, link));
}
