#include "events/json_sources.h"

#include "base/text.h"
#include "events/common_fields.h"
#include "events/scan.h"

static const struct alias aliases[] = {
    { "@timestamp", "_SOURCE_REALTIME_TIMESTAMP" },
    { "@timestamp", "__REALTIME_TIMESTAMP" },
    { "log.syslog.facility.code", "SYSLOG_FACILITY" },
    { "log.syslog.severity.code", "PRIORITY" },
    { "host.name", "_HOSTNAME" },
    { "process.name", "SYSLOG_IDENTIFIER" },
    { "process.name", "_COMM" },
    { "process.pid", "_PID" },
    { "process.pid", "SYSLOG_PID" },
    { 0 },
};

/* A message with a control character or bad UTF-8 comes as an array of its bytes, and a client can
 * see to that with its user name. NULL for any other JSON. */
static const char *text_of_bytes(struct arena *arena, const char *array)
{
    char *bytes = ARENA_NEW(arena, char, strlen(array));
    size_t length = 0;
    for (int64_t byte;
         scan_literal(&array, length == 0 ? "[" : ",") && scan_number(&array, 1, 3, &byte);)
        bytes[length++] = (char)byte;
    return g_str_equal(array, "]") ? text_repair(arena, (struct bytes){ bytes, length }, SIZE_MAX)
                                   : NULL;
}

bool journal_map(struct event_draft *draft)
{
    if (!event_draft_get(draft, "__REALTIME_TIMESTAMP"))
        return false;

    common_offer_aliases(draft, "", aliases);
    const struct event_field *field = event_draft_find(draft, "MESSAGE");
    const char *message = field && field->is_literal ? text_of_bytes(&draft->arena, field->value)
                                                     : event_field_text(field);
    if (message)
        event_draft_offer(draft, "message", g_strstrip(arena_text(&draft->arena, message)));
    return true;
}
