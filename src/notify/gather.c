#include "notify/gather.h"

#include "notify/collect.h"
#include "notify/content.h"
#include "notify/quiet_digest.h"
#include "notify/resolution.h"
#include "notify/review.h"

enum {
    STEP_ENTRIES_MAX = 2000,
    STEP_BYTES_MAX = 2 * MIB,
};

struct step {
    struct command command;
    struct stream *stream;
    int64_t notification;
    int64_t due_ms;
    int64_t *entries;
    size_t count;
    bool is_last;
};

static void fetch_step(struct batch *batch, void *command)
{
    const struct step *step = command;
    notification_get(&batch->rows, step->notification);
    for (size_t i = 0; i < step->count; i++) {
        const struct digest_entry *entry = digest_entry_get(&batch->rows, step->entries[i]);
        if (entry) {
            quiet_digest_until_ms(batch, entry);
            resolution_fetch(batch, entry);
        }
    }
}

static void take_entry(struct batch *batch, const struct step *step, struct digest_entry *entry,
                       struct content *content)
{
    if (entry->is_handover)
        content_add_written(content, entry->body);
    else
        content_add_alert(content, entry->group_fields, entry->body);
    quiet_digest_begin(batch, entry);

    entry->notification = step->notification;
    digest_entry_retire(batch, entry);
}

static struct notification *change_draft(struct batch *batch, const struct step *step)
{
    const struct notification *stored = notification_get(&batch->rows, step->notification);
    if (stored)
        return rows_change(&batch->rows, stored);

    struct notification draft = {
        .row = { step->notification, step->command.shard },
        .course = step->stream->course,
        .due_ms = step->due_ms,
        .created_ms = batch->now_ms,
        .nonce = uid_new_nonce(&batch->rng),
    };
    outlet_add_notification(batch, &draft);
    return rows_insert(&batch->rows, &notification_table, &draft);
}

static void save_draft(struct batch *batch, const struct step *step, const struct content *content)
{
    g_autoptr(GString) written = content_to_json(content);
    struct notification *notification = change_draft(batch, step);
    notification->draft = arena_text(&batch->arena, written->str);
    notification->group_fields = arena_text(&batch->arena, content->group_fields);
    notification->count = content->count;
    if (step->is_last) {
        step->stream->outlet->merged_count += content->is_merged;
        notification_seal(batch, notification);
    }
}

static void apply_step(struct batch *batch, void *command)
{
    const struct step *step = command;
    struct content content;
    content_init(&content);
    const struct notification *stored = notification_get(&batch->rows, step->notification);
    if (stored)
        content_add_written(&content, stored->draft);

    struct digest *deferred = NULL;
    for (size_t i = 0; i < step->count; i++) {
        const struct digest_entry *found = digest_entry_get(&batch->rows, step->entries[i]);
        struct digest_entry *entry = found && found->body ? rows_change(&batch->rows, found) : NULL;
        if (entry && !collect_silence(batch, entry) && resolution_admit(batch, entry, &deferred))
            take_entry(batch, step, entry, &content);
    }
    if (content.count > 0)
        save_draft(batch, step, &content);
    content_deinit(&content);

    /* Not in this batch, which must end even if a million more entries are silenced. */
    review_at(batch, step->stream->outlet, batch->now_ms);
}

void gather_step(struct batch *batch, struct stream *stream)
{
    static const struct command_type step_command = { fetch_step, apply_step };
    struct step *step = batch_follow(batch, &step_command, stream->outlet->shard, sizeof *step);
    step->stream = stream;
    step->notification = stream->draft;
    step->due_ms = stream_first_due(stream)->due_ms;

    size_t count_max = (size_t)MIN(stream->outlet->waiting_count, STEP_ENTRIES_MAX);
    step->entries = ARENA_NEW(&batch->arena, int64_t, count_max);
    size_t bytes = 0;
    while (stream->draft_digest_count > 0 && step->count < count_max && bytes < STEP_BYTES_MAX) {
        bool ends_digest = false;
        struct waiting_entry taken = stream_take(stream, &ends_digest);
        step->entries[step->count++] = taken.number;
        bytes += taken.bytes;
        stream->draft_digest_count -= ends_digest;
    }
    step->is_last = stream->draft_digest_count == 0;
    if (step->is_last)
        stream->draft = 0;
}

void gather_begin(struct batch *batch, struct stream *stream, int64_t digest_count)
{
    g_assert(stream->draft == 0 && digest_count > 0);
    stream->draft = rows_new_number(&batch->rows);
    stream->draft_digest_count = digest_count;
    gather_step(batch, stream);
}
