#include "events/key_value.h"

#include "events/common_fields.h"
#include "events/pairs.h"
#include "events/scan.h"

static const struct pair_syntax syntax = { .prefix = "", .separator = " ", .has_quotes = true };

static const struct alias aliases[] = {
    { "@timestamp", "@timestamp" },
    { "@timestamp", "eventtime" },
    { "@timestamp", "timestamp" },
    { "@timestamp", "time" },
    { "@timestamp", "ts" },
    { "host.name", "devname" },
    { "host.name", "device_name" },
    { "user.name", "user" },
    { "user.name", "username" },
    { "user.name", "user_name" },
    { "source.port", "srcport" },
    { "source.port", "src_port" },
    { "destination.ip", "dstip" },
    { "destination.ip", "dst_ip" },
    { "destination.ip", "dst" },
    { "destination.port", "dstport" },
    { "destination.port", "dst_port" },
    { "network.transport", "proto" },
    { "network.transport", "protocol" },
    { 0 },
};

/* A writer that does not quote lets a client add pairs, so the keys for a source must agree. */
static void offer_source(struct event_draft *draft)
{
    static const char *const keys[] = { "source.ip", "source.address", "srcip", "src_ip",
                                        "src",       "remip" };
    const char *source = NULL;
    bool is_in_doubt = false;
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const struct event_field *field = event_draft_find(draft, keys[i]);
        const char *value = common_own_value(draft, "", keys[i]);
        is_in_doubt |=
            (field && field->is_literal) || (source && value && !g_str_equal(source, value));
        source = value ? value : source;
    }
    if (is_in_doubt) {
        event_draft_set(draft, (struct event_field){ "source.ip", "null", .is_literal = true });
        event_draft_set(draft,
                        (struct event_field){ "source.address", "null", .is_literal = true });
    } else if (source) {
        common_offer(draft, "source.ip", source);
    }
}

static void offer_split_time(struct event_draft *draft)
{
    const char *date = common_own_value(draft, "", "date");
    const char *time = common_own_value(draft, "", "time");
    const char *zone = common_own_value(draft, "", "tz");
    if (date && time)
        event_draft_offer_time_text(
            draft, arena_printf(&draft->arena, "%s %s %s", date, time, zone ? zone : ""));
}

/* auditd writes "msg=audit(TIME:SERIAL):" as its second or third pair. */
static void offer_audit_time(struct event_draft *draft, const char *message)
{
    static const char key[] = " msg=audit(";
    const char *rest = event_draft_get(draft, "type") ? strstr(message, key) : NULL;
    struct bytes time;
    if (rest && scan_literal(&rest, key) && scan_until(&rest, ":", &time))
        event_draft_offer_time_text(draft, arena_copy(&draft->arena, time));
}

/* So that a sentence with one "=" in it stays a sentence. */
static bool has_second_pair(const char *message)
{
    for (const char *at = message; (at = strchr(at, ' '));)
        if (pairs_start_at(++at))
            return true;
    return false;
}

/* What the header says stays as it is, since a client may have written some of the pairs. */
static void restore_header(struct event_draft *draft, const struct event_wrapping *header)
{
    const char *own_message = common_own_value(draft, "", "message");
    for (size_t i = 0; i < header->event.field_count; i++)
        event_draft_set(draft, header->event.fields[i]);
    if (own_message)
        event_draft_set(draft, (struct event_field){ "message", own_message });

    event_draft_offer_time(draft, (struct log_time){ header->event.time_ms, header->time_kind });
    draft->event.weight = header->event.weight;
    struct event_field *weight = event_draft_find(draft, "event.weight");
    if (weight && !event_find(&header->event, "event.weight"))
        *weight = (struct event_field){ weight->name, "1", .is_literal = true };
}

bool key_value_read(struct event_draft *draft, const char *message)
{
    if (!pairs_start_at(message) || !has_second_pair(message))
        return false;

    struct event_wrapping header = event_draft_set_aside(draft);
    bool is_whole = pairs_read(draft, message, &syntax);
    restore_header(draft, &header);
    if (is_whole) {
        offer_source(draft);
        common_offer_aliases(draft, "", aliases);
        offer_split_time(draft);
        offer_audit_time(draft, message);
        common_offer_verdict(draft, common_own_value(draft, "", "action"));
    }
    return true;
}
