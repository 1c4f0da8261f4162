#include "devices/heartbeat.h"

#include "base/text.h"
#include "devices/last_seen.h"
#include "devices/patrol.h"

/* Whoever can post events can invent hosts, and must leave room for the devices that enrol. */
static bool has_room_for_stranger(struct registry *registry)
{
    int64_t devices_max = registry->settings->devices_max;
    bool has_room = registry->count < devices_max - devices_max / 10;
    registry->turned_away_count += !has_room;
    return has_room;
}

void heartbeat_note(struct batch *batch, const char *id)
{
    struct registry *registry = registry_of(batch);
    unsigned shard = shard_of(id);
    bool is_serving = shards_contain(batch->serving, shard);
    struct member *member = is_serving ? member_named(batch, shard, id) : NULL;
    if (member) {
        last_seen_note(batch, &registry->wards[shard], member);
        if (!member->is_silent)
            return;
    } else if (!*id || strlen(id) > DEVICE_ID_BYTES_MAX || !text_is_plain(bytes_of(id)) ||
               (is_serving && !has_room_for_stranger(registry))) {
        return;
    }
    g_autoptr(GString) message = g_string_new(NULL);
    pack_text(message, id);
    batch_send(batch, &heartbeat_message, shard, pack_result(message));
}

struct heartbeat {
    struct command command;
    const char *id;
};

static void decode(void *command, struct unpack *in)
{
    ((struct heartbeat *)command)->id = unpack_text(in);
}

static void fetch(struct batch *batch, void *command)
{
    device_find(batch, ((struct heartbeat *)command)->id);
}

static void apply(struct batch *batch, void *command)
{
    const char *id = ((struct heartbeat *)command)->id;
    const struct device *device = device_find(batch, id);
    if (!device && has_room_for_stranger(registry_of(batch)))
        device = device_create(batch, id, DEVICE_GROUP_DEFAULT);

    struct member *member = device ? member_of(batch, device) : NULL;
    if (!member)
        return;
    last_seen_note(batch, ward_of(batch, device), member);
    if (device->status == DEVICE_SILENT)
        patrol_set_status(batch, device, DEVICE_ACTIVE);
}

const struct message_type heartbeat_message = {
    .command_type = { fetch, apply },
    .name = "heartbeat",
    .size = sizeof(struct heartbeat),
    .decode = decode,
};
