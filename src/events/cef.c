#include "events/cef.h"

#include "events/common_fields.h"
#include "events/pairs.h"
#include "events/scan.h"

enum {
    HEADER_FIELDS_MAX = 7
};

static const char *const cef_header[] = { "cef.version",      "observer.vendor",
                                          "observer.product", "observer.version",
                                          "event.code",       "cef.name",
                                          "cef.severity",     NULL };

static const char *const leef_header[] = { "leef.version",     "observer.vendor",
                                           "observer.product", "observer.version",
                                           "event.code",       NULL };

static const struct alias cef_aliases[] = {
    { "@timestamp", "rt" },        { "host.name", "dvchost" },       { "user.name", "duser" },
    { "user.name", "suser" },      { "source.ip", "src" },           { "source.ip", "c6a2" },
    { "source.port", "spt" },      { "destination.ip", "dst" },      { "destination.ip", "c6a3" },
    { "destination.port", "dpt" }, { "network.transport", "proto" }, { 0 },
};

static const struct alias leef_aliases[] = {
    { "@timestamp", "devTime" },
    { "leef.severity", "sev" },
    { "user.name", "usrName" },
    { "source.ip", "src" },
    { "source.port", "srcPort" },
    { "destination.ip", "dst" },
    { "destination.port", "dstPort" },
    { "network.transport", "proto" },
    { 0 },
};

/* A relay that takes the name for a program's puts a space after it. */
static bool scan_mark(const char **text, const char *mark)
{
    const char *rest = *text;
    if (!scan_literal(&rest, mark))
        return false;
    scan_spaces(&rest);
    if (!g_ascii_isdigit(*rest) || rest[strspn(rest, G_CSET_DIGITS ".")] != '|')
        return false;
    *text = rest;
    return true;
}

bool cef_starts_at(const char *text)
{
    return scan_mark(&text, "CEF:") || scan_mark(&text, "LEEF:");
}

/* The bar after the last field may be missing if nothing follows. */
static bool read_header(struct event_draft *draft, const char **text, const char *const *names)
{
    struct bytes values[HEADER_FIELDS_MAX];
    size_t count = 0;
    for (; names[count]; count++) {
        values[count] = (struct bytes){ *text, pairs_escaped_length(*text, '|') };
        *text += values[count].length;
        if (!scan_literal(text, "|") && names[count + 1])
            return false;
    }
    for (size_t i = 0; i < count; i++)
        event_draft_offer(draft, names[i],
                          g_strstrip(pairs_unescape(&draft->arena, values[i], "\\|")));
    return true;
}

static bool parse_level(const char *severity, int64_t *level)
{
    static const struct {
        const char *word;
        int64_t level;
    } words[] = {
        { "Low", 1 }, { "Medium", 4 }, { "High", 7 }, { "Very-High", 9 }, { "Very High", 9 }
    };

    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        if (g_ascii_strcasecmp(severity, words[i].word) == 0) {
            *level = words[i].level;
            return true;
        }
    }
    return scan_is_count(severity, 10, level);
}

/* Neither format says whether an event is an alert, so its severity has to. */
static void offer_severity(struct event_draft *draft, const char *severity, const char *title)
{
    static const struct severity_scale scale = { { 1, 4, 7, 9 } };
    int64_t level = 0;
    if (!severity || !parse_level(severity, &level) || !common_offer_severity(draft, &scale, level))
        return;
    event_draft_offer(draft, "event.kind", "alert");
    event_draft_offer(draft, "rule.name", title);
}

static bool read_cef(struct event_draft *draft, const char *text)
{
    static const struct pair_syntax syntax = { "cef.extensions.", " ", .has_escapes = true };
    if (!read_header(draft, &text, cef_header))
        return false;

    if (pairs_read(draft, text, &syntax)) {
        common_offer_aliases(draft, syntax.prefix, cef_aliases);
        common_offer_verdict(draft, common_own_value(draft, syntax.prefix, "act"));
    }
    offer_severity(draft, event_draft_get(draft, "cef.severity"),
                   event_draft_get(draft, "cef.name"));
    return true;
}

/* LEEF 2 may name its separator in one more field: "^", "x5E" or "0x5E". NULL if it does not. */
static const char *scan_named_separator(struct arena *arena, const char **text)
{
    const char *rest = *text;
    char separator = *rest;
    if ((scan_literal(&rest, "0x") || scan_literal(&rest, "x")) && g_ascii_isxdigit(*rest)) {
        unsigned code = 0;
        for (int i = 0; i < 4 && g_ascii_isxdigit(*rest); i++)
            code = code * 16 + (unsigned)g_ascii_xdigit_value(*rest++);
        separator = (char)MIN(code, 0x80);
    } else if (rest == *text && *rest) {
        rest++;
    }
    if (!g_ascii_isprint(separator) && separator != '\t')
        return NULL;
    if (!scan_literal(&rest, "|"))
        return NULL;
    *text = rest;
    return separator == '\t' ? NULL : arena_copy(arena, (struct bytes){ &separator, 1 });
}

/* It should be a tab, but rsyslog writes that as #011, and some devices use a bar or a space. The
 * first one that a key follows is the writer's, since the first value is seldom a client's. */
static const char *guess_separator(const char *text)
{
    if (strchr(text, '\t'))
        return "\t";
    if (strstr(text, "#011"))
        return "#011";
    const char *at = text;
    while ((at = strpbrk(at, "| ")) && !pairs_start_at(at + 1))
        at++;
    return at && *at == '|' ? "|" : " ";
}

static bool read_leef(struct event_draft *draft, const char *text)
{
    bool may_name_separator = *text != '1';
    if (!read_header(draft, &text, leef_header))
        return false;

    const char *separator = may_name_separator ? scan_named_separator(&draft->arena, &text) : NULL;
    scan_literal(&text, "|");
    struct pair_syntax syntax = { "leef.extensions.",
                                  separator ? separator : guess_separator(text) };
    if (pairs_read(draft, text, &syntax)) {
        common_offer_aliases(draft, syntax.prefix, leef_aliases);
        common_offer_verdict(draft, common_own_value(draft, syntax.prefix, "action"));
    }
    offer_severity(draft, event_draft_get(draft, "leef.severity"),
                   event_draft_get(draft, "event.code"));
    return true;
}

bool cef_read(struct event_draft *draft, const char *message)
{
    if (scan_mark(&message, "CEF:"))
        return read_cef(draft, message);
    return scan_mark(&message, "LEEF:") && read_leef(draft, message);
}
