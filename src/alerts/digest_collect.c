#include "alerts/digest_collect.h"

#include "alerts/digest_flush.h"

struct item_command {
    struct command command;
    struct digest_item item;
};

void digest_send(struct batch *batch, const struct message_type *type,
                 const struct digest_item *item)
{
    g_autoptr(GString) out = g_string_new(NULL);
    pack_text(out, item->channel);
    pack_text(out, item->group_fields);
    pack_integer(out, item->is_urgent);
    pack_integer(out, item->alert_number);
    pack_text(out, item->alert);
    pack_integer(out, item->count);
    batch_send(batch, type, shard_of_pair(item->channel, item->group_fields), pack_result(out));
}

static void decode_item(void *command, struct unpack *in)
{
    struct digest_item *item = &((struct item_command *)command)->item;
    item->channel = unpack_text(in);
    item->group_fields = unpack_text(in);
    item->is_urgent = unpack_integer(in) != 0;
    item->alert_number = unpack_integer(in);
    item->alert = unpack_text(in);
    item->count = unpack_integer(in);
    unpack_require(in, item->count > 0);
}

static struct key key_of(const struct digest_item *item)
{
    const char *pace = item->is_urgent ? DIGEST_PACE_URGENT : DIGEST_PACE_USUAL;
    return (struct key){ { item->channel, item->group_fields, pace } };
}

static const struct digest *find_digest(struct batch *batch, const struct digest_item *item)
{
    struct key key = key_of(item);
    return rows_find(&batch->rows, &digest_table, &key);
}

static struct digest *change_digest(struct batch *batch, const struct item_command *join)
{
    const struct digest *stored = find_digest(batch, &join->item);
    if (stored)
        return rows_change(&batch->rows, stored);

    struct key key = key_of(&join->item);
    struct digest draft = {
        .row = { rows_new_number(&batch->rows), join->command.shard },
        .channel = key.parts[0],
        .group_fields = key.parts[1],
        .pace = key.parts[2],
    };
    return rows_insert(&batch->rows, &digest_table, &draft);
}

static void start_waiting(struct batch *batch, struct digest *digest)
{
    /* The upper bound matters after the clock has been set back, or `every` has been shortened. */
    struct channel timing = digest_timing(batch, digest);
    int64_t quiet_until_ms = MIN(digest->due_ms, batch->now_ms + timing.every_ms);
    digest->due_ms = MAX(batch->now_ms + timing.wait_ms, quiet_until_ms);
    digest->row.expires_ms = 0;
    digest_set_timer(batch, digest);
}

static void list_alert(struct batch *batch, struct digest *digest, const struct digest_item *item)
{
    struct digest_entry entry = { { rows_new_number(&batch->rows), digest->row.shard },
                                  item->alert };
    rows_insert(&batch->rows, &digest_entry_table, &entry);

    g_autoptr(GString) entries =
        g_string_new_len(digest->entries.data, (gssize)digest->entries.length);
    pack_integer(entries, item->alert_number);
    pack_integer(entries, entry.row.number);
    digest->entries = arena_bytes(&batch->arena, pack_result(entries));
    digest->listed_count++;
    digest->listed_bytes += (int64_t)strlen(item->alert);
}

static void fetch_join(struct batch *batch, void *command)
{
    find_digest(batch, &((struct item_command *)command)->item);
}

static void apply_join(struct batch *batch, void *command)
{
    const struct item_command *join = command;
    struct digest *digest = change_digest(batch, join);
    if (digest->count == 0)
        start_waiting(batch, digest);

    digest->count += join->item.count;
    if (digest->listed_count < DIGEST_LISTED_ALERTS_MAX &&
        digest->listed_bytes < DIGEST_LISTED_BYTES_MAX)
        list_alert(batch, digest, &join->item);
}

static const struct digest_entry *find_entry(struct batch *batch, const struct digest_item *item)
{
    const struct digest *digest = find_digest(batch, item);
    if (!digest)
        return NULL;

    for (struct unpack in = { .rest = digest->entries }; in.rest.length > 0;) {
        int64_t alert_number = unpack_integer(&in);
        int64_t entry_number = unpack_integer(&in);
        if (alert_number == item->alert_number)
            return rows_get(&batch->rows, &digest_entry_table, entry_number);
    }
    return NULL;
}

static void fetch_revise(struct batch *batch, void *command)
{
    find_entry(batch, &((struct item_command *)command)->item);
}

static void apply_revise(struct batch *batch, void *command)
{
    const struct digest_item *item = &((struct item_command *)command)->item;
    const struct digest_entry *entry = find_entry(batch, item);
    if (entry)
        ((struct digest_entry *)rows_change(&batch->rows, entry))->alert = item->alert;
}

const struct message_type digest_join_message = {
    .command_type = { fetch_join, apply_join },
    .name = "digest.join",
    .size = sizeof(struct item_command),
    .decode = decode_item,
};

const struct message_type digest_revise_message = {
    .command_type = { fetch_revise, apply_revise },
    .name = "digest.revise",
    .size = sizeof(struct item_command),
    .decode = decode_item,
};
