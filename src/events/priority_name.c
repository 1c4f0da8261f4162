#include "events/priority_name.h"

#include "events/scan.h"

#include <syslog.h>

/* A table of these ends in a row without a name. */
struct code {
    const char *name;
    int value;
};

static const struct code facilities[] = {
    { "kern", LOG_KERN },     { "user", LOG_USER },         { "mail", LOG_MAIL },
    { "daemon", LOG_DAEMON }, { "auth", LOG_AUTH },         { "syslog", LOG_SYSLOG },
    { "lpr", LOG_LPR },       { "news", LOG_NEWS },         { "uucp", LOG_UUCP },
    { "cron", LOG_CRON },     { "authpriv", LOG_AUTHPRIV }, { "ftp", LOG_FTP },
    { "local0", LOG_LOCAL0 }, { "local1", LOG_LOCAL1 },     { "local2", LOG_LOCAL2 },
    { "local3", LOG_LOCAL3 }, { "local4", LOG_LOCAL4 },     { "local5", LOG_LOCAL5 },
    { "local6", LOG_LOCAL6 }, { "local7", LOG_LOCAL7 },     { 0 },
};

static const struct code severities[] = {
    { "emerg", LOG_EMERG },
    { "alert", LOG_ALERT },
    { "crit", LOG_CRIT },
    { "err", LOG_ERR },
    { "error", LOG_ERR },
    { "warn", LOG_WARNING },
    { "warning", LOG_WARNING },
    { "notice", LOG_NOTICE },
    { "info", LOG_INFO },
    { "debug", LOG_DEBUG },
    { 0 },
};

static const struct code *find_code(const struct code *code, struct bytes word)
{
    for (; code->name; code++)
        if (strlen(code->name) == word.length && memcmp(code->name, word.data, word.length) == 0)
            return code;
    return NULL;
}

bool priority_name_scan(const char **text, int64_t *priority)
{
    const char *rest = *text;
    struct bytes first;
    struct bytes second;
    if (!(scan_until(&rest, ". ", &first) && scan_literal(&rest, ".") &&
          scan_until(&rest, " >]", &second)))
        return false;

    const struct code *facility = find_code(facilities, first);
    const struct code *severity = facility ? find_code(severities, second) : NULL;
    if (!severity)
        return false;
    *priority = facility->value | severity->value;
    *text = rest;
    return true;
}
