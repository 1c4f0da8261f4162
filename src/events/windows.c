/* Windows' event log, in the shapes that its usual shippers and converters give it. */
#include "events/json_sources.h"

#include "base/json_read.h"
#include "base/text.h"
#include "events/common_fields.h"
#include "events/scan.h"

static const struct shape {
    const char *system; /* the prefix of the fields that every event has */
    const char *id;
    const char *data; /* the prefix of those that depend on the id */
} shapes[] = {
    { "", "EventID", "" },                              /* NXLog, Fluent Bit */
    { "winlog.", "event_id", "winlog.event_data." },    /* Winlogbeat */
    { "Event.System.", "EventID", "Event.EventData." }, /* the XML, converted */
    { "Event.System.", "EventID.#text", "Event.EventData." },
    { "System.", "EventID", "EventData." },
};

static const struct alias system_aliases[] = {
    { "@timestamp", "TimeCreated.#attributes.SystemTime" },
    { "@timestamp", "TimeCreated_attributes.SystemTime" },
    { "@timestamp", "TimeCreated.@SystemTime" },
    { "@timestamp", "TimeCreated.SystemTime" },
    { "@timestamp", "TimeCreated" },
    { "@timestamp", "EventTime" },
    { "host.name", "Computer" },
    { "host.name", "Hostname" },
    { "host.name", "computer_name" },
    { "message", "Message" },
    { "event.provider", "Provider.#attributes.Name" },
    { "event.provider", "Provider_attributes.Name" },
    { "event.provider", "Provider.@Name" },
    { "event.provider", "Provider.Name" },
    { "event.provider", "ProviderName" },
    { "event.provider", "SourceName" },
    { "event.provider", "provider_name" },
    { "winlog.channel", "Channel" },
    { 0 },
};

/* The Security log's names, and then Sysmon's. */
static const struct alias data_aliases[] = {
    { "user.name", "TargetUserName" },
    { "user.name", "SubjectUserName" },
    { "user.name", "User" },
    { "source.ip", "IpAddress" },
    { "source.ip", "SourceIp" },
    { "source.port", "IpPort" },
    { "source.port", "SourcePort" },
    { "destination.ip", "DestinationIp" },
    { "destination.port", "DestinationPort" },
    { "process.executable", "NewProcessName" },
    { "process.executable", "Image" },
    { "process.command_line", "CommandLine" },
    { 0 },
};

static const struct {
    const char *id;
    struct meaning meaning;
} security_events[] = {
    { "4624", { "authentication", "windows_login", "success" } },
    { "4625", { "authentication", "windows_login", "failure" } },
    { "4771", { "authentication", "windows_login", "failure" } }, /* by Kerberos */
    { "4634", { "session", "session_close", "success" } },
    { "4688", { "process", "process_start", "success" } },
    { "4720", { "iam", "account_created", "success" } },
    { "4740", { "iam", "account_locked", "success" } },
    { "1102", { "configuration", "log_cleared", "success" } },
};

/* An id means something else in each channel. */
static void offer_meaning(struct event_draft *draft, const char *id)
{
    const char *channel = event_draft_get(draft, "winlog.channel");
    if (channel && g_ascii_strcasecmp(channel, "Security") != 0)
        return;

    for (size_t i = 0; i < G_N_ELEMENTS(security_events); i++) {
        if (g_str_equal(id, security_events[i].id)) {
            /* Winlogbeat's own is an array, which the rules for every other source would miss. */
            const struct meaning *meaning = &security_events[i].meaning;
            struct event_field *category = event_draft_find(draft, "event.category");
            if (category && category->is_literal)
                *category = (struct event_field){ category->name, meaning->category };
            common_offer_meaning(draft, meaning);
        }
    }
}

/* Level 0 is for what is always logged, such as audits. */
static void offer_severity(struct event_draft *draft, const char *level)
{
    static const struct severity_scale scale = { { 3, 2, 1, -1 } };
    const int64_t information = 4;
    int64_t number = 0;
    if (!level || !scan_is_count(level, INT64_MAX, &number) || number == 0)
        number = information;
    common_offer_severity(draft, &scale, number);
}

static const char *text_of(struct arena *arena, const struct json *item, const char *name)
{
    const struct json *value = json_member(item, name);
    return value && value->type == JSON_STRING ? text_repair(arena, value->string, SIZE_MAX) : NULL;
}

/* A converter that knows nothing of Windows leaves <Data Name="N">V</Data> as a list of
 * {"@Name": "N", "#text": "V"}. */
static void name_listed_data(struct event_draft *draft, const char *prefix)
{
    struct arena *arena = &draft->arena;
    const struct event_field *field =
        event_draft_find(draft, arena_printf(arena, "%sData", prefix));
    const struct json *list =
        field && field->is_literal ? json_parse(arena, bytes_of(field->value), 2, NULL) : NULL;
    for (const struct json *item = list ? list->first : NULL; item; item = item->next) {
        const char *name = text_of(arena, item, "@Name");
        const char *value = text_of(arena, item, "#text");
        if (!name || !value)
            continue;
        name = arena_printf(arena, "%s%s", prefix, name);
        if (strlen(name) <= EVENT_NAME_BYTES_MAX && !event_draft_find(draft, name))
            event_draft_add_own(draft, (struct event_field){ name, value });
    }
}

bool windows_map(struct event_draft *draft)
{
    for (const struct shape *shape = shapes; shape < shapes + G_N_ELEMENTS(shapes); shape++) {
        const char *id = common_own_value(draft, shape->system, shape->id);
        int64_t number = 0;
        if (!id || !scan_is_count(id, UINT16_MAX, &number))
            continue;

        name_listed_data(draft, shape->data);
        event_draft_offer(draft, "event.module", "windows");
        event_draft_offer(draft, "event.code", id);
        common_offer_aliases(draft, shape->system, system_aliases);
        common_offer_aliases(draft, shape->data, data_aliases);
        if (*shape->data == '\0')
            common_offer_aliases(draft, "EventData.", data_aliases);
        offer_meaning(draft, id);
        offer_severity(draft, common_own_value(draft, shape->system, "Level"));
        return true;
    }
    return false;
}
