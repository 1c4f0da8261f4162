#include "events/structured_data.h"

#include "events/pairs.h"
#include "events/scan.h"

enum {
    NAME_BYTES_MAX = 100 /* the RFC says 32, which some senders pass */
};

static bool scan_name(const char **text, struct bytes *name)
{
    return scan_until(text, " =]\"", name) && name->length <= NAME_BYTES_MAX;
}

static bool scan_parameter(const char **text, struct bytes *name, struct bytes *value)
{
    const char *rest = *text;
    if (!(scan_spaces(&rest) && scan_name(&rest, name) && scan_literal(&rest, "=\"")))
        return false;
    *value = (struct bytes){ rest, pairs_escaped_length(rest, '"') };
    rest += value->length;
    if (!scan_literal(&rest, "\""))
        return false;
    *text = rest;
    return true;
}

/* Gives the element's id, and where its parameters start. */
static bool scan_element(const char **text, struct bytes *id, const char **parameters)
{
    const char *rest = *text;
    if (!scan_literal(&rest, "[") || !scan_name(&rest, id))
        return false;

    *parameters = rest;
    for (struct bytes name, value; scan_parameter(&rest, &name, &value);)
        continue;
    scan_spaces(&rest);
    if (!scan_literal(&rest, "]"))
        return false;
    *text = rest;
    return true;
}

bool structured_data_read(struct event_draft *draft, const char **text)
{
    const char *start = *text;
    struct bytes id;
    for (const char *rest; scan_element(text, &id, &rest);) {
        const char *prefix = arena_printf(&draft->arena, "log.syslog.structured_data.%.*s.",
                                          (int)id.length, id.data);
        for (struct bytes name, value; scan_parameter(&rest, &name, &value);)
            pairs_add(draft, prefix, name, pairs_unescape(&draft->arena, value, "\\\"]"));
    }
    return *text > start;
}
