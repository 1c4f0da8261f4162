#include "alerts/announce.h"

#include "alerts/digest_collect.h"
#include "alerts/feature.h"
#include "base/json_read.h"
#include "base/json_write.h"

/* Values are text, as in an alert's group. Events that lack a field share the value null. */
static void write_group(GString *out, struct arena *arena, const struct json *event,
                        const char *const *fields)
{
    json_begin_object(out, NULL);
    for (; *fields; fields++) {
        const struct json *value = event ? json_member(event, *fields) : NULL;
        if (!value || value->type == JSON_NULL)
            json_put_text(out, *fields, NULL);
        else if (value->type == JSON_STRING)
            json_put_text(out, *fields, value->string.data);
        else
            json_put_text(out, *fields, arena_copy(arena, value->raw));
    }
    json_end_object(out);
}

/* Until then its digest may still hold the alert, and can send the larger count. */
static bool may_be_waiting(const struct alert *alert, const struct channel *channel, int64_t now_ms)
{
    return alert->severity != SEVERITY_CRITICAL &&
           now_ms - alert->created_ms <= MAX(channel->wait_ms, channel->every_ms);
}

static void tell_channel(struct batch *batch, const struct alert *alert, enum news news,
                         const struct channel *channel)
{
    SCOPED_ARENA(scratch);
    g_autoptr(GString) group_fields = g_string_new(NULL);
    write_group(group_fields, &scratch, json_parse(&scratch, bytes_of(alert->event), 1, NULL),
                channel->by);
    g_autoptr(GString) json = g_string_new(NULL);
    alert_write_json(alert, json);

    struct digest_item item = {
        .channel = channel->name,
        .group_fields = group_fields->str,
        .is_urgent = alert->severity == SEVERITY_CRITICAL,
        .alert_number = alert->row.number,
        .alert = json->str,
        .count = 1,
    };
    digest_send(batch, news == NEWS_OPENED ? &digest_join_message : &digest_revise_message, &item);
}

void announce(struct batch *batch, const struct alert *alert, enum news news, struct bytes channels)
{
    const struct alert_settings *settings = alerts_of(batch)->settings;
    for (struct unpack names = { .rest = channels }; news != NEWS_NONE && names.rest.length > 0;) {
        const struct channel *channel = alert_settings_channel(settings, unpack_text(&names));
        if (channel && (news == NEWS_OPENED || may_be_waiting(alert, channel, batch->now_ms)))
            tell_channel(batch, alert, news, channel);
    }
}
