#include "notify/escalation.h"

#include "base/json_read.h"
#include "notify/feature.h"
#include "notify/news.h"

struct escalation {
    struct row row;
    int64_t entry;
    const char *channel; /* the entry's */
    const char *alert;   /* its id */
    int64_t due_ms;
};

static const struct column columns[] = {
    ROW_COLUMNS,
    COLUMN(struct escalation, entry, COLUMN_INTEGER),
    COLUMN(struct escalation, channel, COLUMN_TEXT),
    COLUMN(struct escalation, alert, COLUMN_TEXT),
    COLUMN(struct escalation, due_ms, COLUMN_TIME),
};

const struct table escalation_table = {
    .name = "escalations",
    TABLE_SHAPE(struct escalation, columns),
    .is_loaded = true,
};

struct escalate {
    struct command command;
    const char *alert;
    const char *channel;
};

static void decode_escalate(void *command, struct unpack *in)
{
    struct escalate *escalate = command;
    escalate->alert = unpack_text(in);
    escalate->channel = unpack_text(in);
}

static void fetch_escalate(struct batch *batch, void *command)
{
    alert_find(&batch->rows, ((struct escalate *)command)->alert);
}

static void apply_escalate(struct batch *batch, void *command)
{
    const struct escalate *escalate = command;
    const struct alert *alert = alert_find(&batch->rows, escalate->alert);
    if (alert && alert->status == ALERT_OPEN)
        news_escalate(batch, alert, escalate->channel);
}

const struct message_type escalate_message = {
    .command_type = { fetch_escalate, apply_escalate },
    .name = "escalate",
    .size = sizeof(struct escalate),
    .decode = decode_escalate,
};

static const struct escalation *get_due(struct batch *batch, const struct reminder_due *due)
{
    return rows_get(&batch->rows, &escalation_table, due->number);
}

static void fetch_due(struct batch *batch, void *command)
{
    const struct escalation *escalation = get_due(batch, command);
    if (escalation)
        digest_entry_get(&batch->rows, escalation->entry);
}

static void apply_due(struct batch *batch, void *command)
{
    const struct escalation *escalation = get_due(batch, command);
    if (!escalation)
        return;

    const struct digest_entry *entry = digest_entry_get(&batch->rows, escalation->entry);
    const struct channel *channel = notify_channel(batch, escalation->channel);
    if (entry && !entry->silence && channel && channel->escalation.channel) {
        g_autoptr(GString) out = g_string_new(NULL);
        pack_text(out, escalation->alert);
        pack_text(out, channel->escalation.channel);
        batch_send(batch, &escalate_message, uid_shard(escalation->alert), pack_result(out));
    }
    rows_delete(&batch->rows, escalation);
}

void escalation_load(struct batch *batch, const void *row)
{
    static const struct command_type due_command = { fetch_due, apply_due };
    const struct escalation *escalation = row;
    reminders_set(&notify_of(batch)->escalations, batch, &escalation->row, &due_command,
                  escalation->due_ms);
}

/* The time runs from when the entry is due, and so also while its channel is down. */
void escalation_arm(struct batch *batch, const struct digest_entry *entry)
{
    const struct channel *channel = notify_channel(batch, entry->course.channel);
    if (!channel || !channel->escalation.channel)
        return;

    SCOPED_ARENA(scratch);
    const struct json *alert = json_parse_envelope(&scratch, bytes_of(entry->body), 1, NULL);
    struct escalation escalation = {
        .row = { rows_new_number(&batch->rows), entry->row.shard },
        .entry = entry->row.number,
        .channel = channel->name,
        .alert = json_text(&scratch, json_member(alert, "id")),
        .due_ms = MAX(entry->due_ms, batch->now_ms) + channel->escalation.after_ms,
    };
    if (escalation.alert)
        escalation_load(batch, rows_insert(&batch->rows, &escalation_table, &escalation));
}
