#include "notify/resolution.h"

#include "base/duration.h"
#include "notify/collect.h"
#include "notify/content.h"
#include "notify/feature.h"

enum {
    DEFER_MS_MIN = SECOND_MS,
    DEFER_MS_MAX = 5 * MINUTE_MS,
};

static const struct notification *get_told(struct batch *batch, const struct digest_entry *opening)
{
    return opening ? notification_get(&batch->rows, opening->notification) : NULL;
}

void resolution_fetch(struct batch *batch, const struct digest_entry *entry)
{
    get_told(batch, digest_entry_get(&batch->rows, entry->opening));
}

/* For as long again as it has waited, so that a long outage costs little. */
static void defer(struct batch *batch, const struct digest_entry *entry, struct digest **deferred)
{
    int64_t wait_ms = CLAMP(batch->now_ms - entry->due_ms, DEFER_MS_MIN, DEFER_MS_MAX);
    if (!*deferred)
        *deferred =
            digest_new(batch, stream_ensure(batch, &entry->course), NULL, batch->now_ms + wait_ms);
    digest_add(*deferred, entry);
}

/* The message comes after the one that made the next entry, so that will be there. */
static void follow(struct batch *batch, const struct digest_entry *entry,
                   const struct notification *failed)
{
    struct digest_entry next = *entry;
    next.course.channel = failed->next_channel;
    next.opening = failed->next_entry;
    collect_send(batch, &next);
}

static void count_toward_whole(struct batch *batch, const struct digest_entry *entry,
                               const struct notification *told)
{
    if (++((struct notification *)rows_change(&batch->rows, told))->resolved_count != told->count)
        return;

    struct uid id = notification_id(told);
    struct content content;
    content_init(&content);
    content_add_alert(&content, told->group_fields, entry->body);
    content.resolves = id.text;
    g_autoptr(GString) written = content_to_json(&content);
    content_deinit(&content);

    struct digest_entry whole = {
        .course = { entry->course.channel, KIND_RESOLVED, .is_apart = true },
        .group_fields = told->group_fields,
        .body = written->str,
        .is_handover = true,
    };
    collect_send(batch, &whole);
}

bool resolution_admit(struct batch *batch, const struct digest_entry *entry,
                      struct digest **deferred)
{
    if (entry->opening == 0)
        return true;

    const struct digest_entry *opening = digest_entry_get(&batch->rows, entry->opening);
    const struct notification *told = get_told(batch, opening);
    const struct channel *channel = notify_channel(batch, entry->course.channel);
    if ((opening && opening->row.expires_ms == 0) || (told && told->row.expires_ms == 0)) {
        defer(batch, entry, deferred);
        return false;
    }
    /* One that was sent again by hand has both failed and been delivered. */
    if (told && told->next_entry)
        follow(batch, entry, told);
    if (told && told->status == NOTIFICATION_DELIVERED && channel->hears_resolutions) {
        if (!channel->resolves_whole)
            return true;
        count_toward_whole(batch, entry, told);
    }
    rows_delete(&batch->rows, entry);
    return false;
}
