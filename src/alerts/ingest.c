#include "alerts/ingest.h"

#include "alerts/detect.h"
#include "alerts/feature.h"
#include "base/json_write.h"
#include "devices/heartbeat.h"

/* With this much waiting in the inboxes, only batches with a critical match get in. */
enum {
    INBOX_BYTES_MAX = 64 * MIB
};

/* The text as it came, with what it takes to read the same events from it again. */
struct event_batch {
    struct row row;
    int64_t received_ms;
    const char *sender;
    const char *device; /* mostly NULL */
    const char *zone;
    const char *charset; /* NULL for UTF-8 */
    enum event_format format;
    int64_t event_count;
    int64_t first_ms;
    int64_t last_ms;
    struct bytes compressed;
};

static const char *const format_names[] = {
    [EVENT_FORMAT_LINES] = "lines",
    [EVENT_FORMAT_JSON_LINES] = "json_lines",
    [EVENT_FORMAT_JSON] = "json",
    NULL,
};

static const struct column columns[] = {
    ROW_COLUMNS,
    COLUMN(struct event_batch, received_ms, COLUMN_TIME),
    COLUMN(struct event_batch, sender, COLUMN_TEXT),
    COLUMN(struct event_batch, device, COLUMN_TEXT),
    COLUMN(struct event_batch, zone, COLUMN_TEXT),
    COLUMN(struct event_batch, charset, COLUMN_TEXT),
    COLUMN(struct event_batch, format, COLUMN_CHOICE, .choices = format_names),
    COLUMN(struct event_batch, event_count, COLUMN_INTEGER),
    COLUMN(struct event_batch, first_ms, COLUMN_INTEGER),
    COLUMN(struct event_batch, last_ms, COLUMN_INTEGER),
    COLUMN(struct event_batch, compressed, COLUMN_BYTES),
};

const struct table event_batch_table = {
    .name = "event_batches",
    TABLE_SHAPE(struct event_batch, columns),
    .expires = true,
};

static void store_events(struct batch *batch, const struct ingest_request *ingest)
{
    int64_t expires_ms = batch->now_ms + alerts_of(batch)->settings->keep_events_ms;
    struct event_batch row = {
        .row = { rows_new_number(&batch->rows), ingest->request.command.shard, expires_ms },
        .received_ms = ingest->origin.received_ms,
        .sender = ingest->origin.sender,
        .device = ingest->origin.device,
        .zone = g_time_zone_get_identifier(ingest->origin.zone),
        .charset = ingest->origin.charset,
        .format = ingest->origin.format,
        .event_count = ingest->intake.event_count,
        .first_ms = ingest->intake.first_ms,
        .last_ms = ingest->intake.last_ms,
        .compressed = pack_result(ingest->intake.compressed),
    };
    rows_insert(&batch->rows, &event_batch_table, &row);
}

static void send_hits(struct batch *batch, const GPtrArray *parcels)
{
    for (guint i = 0; i < parcels->len; i++) {
        const struct parcel *parcel = parcels->pdata[i];
        batch_send(batch, &hits_message, parcel->shard, pack_result(parcel->message));
    }
}

static void note_heartbeats(struct batch *batch, GHashTable *devices)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, devices);
    for (void *id; g_hash_table_iter_next(&each, &id, NULL);)
        heartbeat_note(batch, id);
}

static void fetch_ingest(struct batch *batch, void *command)
{
    idempotency_fetch(batch, &((struct ingest_request *)command)->idempotency);
}

static void apply_ingest(struct batch *batch, void *command)
{
    struct ingest_request *ingest = command;
    if (idempotency_replay(batch, &ingest->idempotency, &ingest->request))
        return;
    if (batch->inbox_bytes > INBOX_BYTES_MAX && !ingest->intake.has_critical) {
        batch_refuse(batch, &ingest->request, &problem_overloaded,
                     "Events are coming in faster than the rules can count them.");
        return;
    }
    if (ingest->intake.event_count > 0)
        store_events(batch, ingest);
    send_hits(batch, ingest->intake.parcels);
    note_heartbeats(batch, ingest->intake.devices);
    ingest->is_new = true;

    GString *out = batch_answer(batch, &ingest->request, STATUS_ACCEPTED);
    json_begin_object(out, NULL);
    json_put_integer(out, "accepted", ingest->intake.event_count);
    if (ingest->intake.clamped_count > 0)
        json_put_integer(out, "clamped", ingest->intake.clamped_count);
    json_end_object(out);
    idempotency_record(batch, &ingest->idempotency, &ingest->request);
}

const struct command_type ingest_command = { fetch_ingest, apply_ingest };
