#include "events/syslog_header.h"

#include "events/scan.h"

enum {
    SEVERITY_COUNT = 8,
    PRIORITY_MAX = 191,
    NAME_BYTES_MAX = 255, /* of a host or a program */
};

/* "PROGRAM[PID]: " or "PROGRAM: ". */
struct tag {
    struct bytes program;
    bool has_pid;
    int64_t pid;
};

static void read_priority(struct event_draft *draft, const char **text)
{
    const char *rest = *text;
    int64_t priority = 0;
    if (!(scan_literal(&rest, "<") && scan_number(&rest, 1, 3, &priority) &&
          scan_literal(&rest, ">") && priority <= PRIORITY_MAX))
        return;

    event_draft_offer_count(draft, "log.syslog.facility.code", priority / SEVERITY_COUNT);
    event_draft_offer_count(draft, "log.syslog.severity.code", priority % SEVERITY_COUNT);
    scan_spaces(&rest);
    *text = rest;
}

static bool scan_word_end(const char **text)
{
    return scan_spaces(text) || **text == '\0';
}

static bool scan_tag(const char **text, struct tag *tag)
{
    const char *rest = *text;
    if (!scan_until(&rest, " \t[:", &tag->program) || tag->program.length > NAME_BYTES_MAX)
        return false;

    tag->has_pid = scan_literal(&rest, "[");
    if (tag->has_pid &&
        !(scan_number(&rest, 1, SCAN_DIGITS_MAX, &tag->pid) && scan_literal(&rest, "]")))
        return false;
    /* Without a pid, only the space tells a tag from the start of an IPv6 address or a URL. */
    if (!scan_literal(&rest, ":") || !(scan_word_end(&rest) || tag->has_pid))
        return false;
    *text = rest;
    return true;
}

static bool scan_host(const char **text, struct bytes *host)
{
    const char *rest = *text;
    if (!(scan_until(&rest, " \t[", host) && host->length <= NAME_BYTES_MAX && scan_spaces(&rest)))
        return false;
    *text = rest;
    return true;
}

/* Reads what follows the time: "HOST TAG", "TAG" as a program sends it to its own host's daemon,
 * or "HOST" alone if `may_lack_tag`. */
static void read_source(struct event_draft *draft, const char **text, bool may_lack_tag)
{
    const char *rest = *text;
    struct bytes host = { 0 };
    struct tag tag = { 0 };
    bool has_tag = scan_tag(&rest, &tag);
    if (!has_tag && scan_host(&rest, &host)) {
        has_tag = scan_tag(&rest, &tag);
        if (!has_tag && !may_lack_tag)
            return;
        event_draft_offer_copy(draft, "host.name", host);
    }
    if (has_tag)
        event_draft_offer_copy(draft, "process.name", tag.program);
    if (has_tag && tag.has_pid)
        event_draft_offer_count(draft, "process.pid", tag.pid);
    *text = rest;
}

/* Each of these reads one form of header, or returns false and changes nothing. */
typedef bool header_reader(struct event_draft *draft, const char **text,
                           struct log_calendar *calendar);

static bool read_classic(struct event_draft *draft, const char **text,
                         struct log_calendar *calendar)
{
    const char *rest = *text;
    int64_t time_ms = 0;
    if (!log_time_scan_classic(&rest, calendar, &time_ms) || !scan_word_end(&rest))
        return false;

    draft->event.time_ms = time_ms;
    read_source(draft, &rest, true);
    *text = rest;
    return true;
}

static bool read_iso(struct event_draft *draft, const char **text, struct log_calendar *calendar)
{
    const char *rest = *text;
    int64_t time_ms = 0;
    if (!log_time_scan_iso(&rest, calendar, &time_ms) || !scan_word_end(&rest))
        return false;

    draft->event.time_ms = time_ms;
    /* All kinds of programs start their lines like this, and their next word is "INFO". */
    read_source(draft, &rest, false);
    *text = rest;
    return true;
}

static header_reader *const header_readers[] = { read_classic, read_iso };

const char *syslog_header_read(struct event_draft *draft, const char *line,
                               struct log_calendar *calendar)
{
    read_priority(draft, &line);
    for (size_t i = 0; i < G_N_ELEMENTS(header_readers); i++)
        if (header_readers[i](draft, &line, calendar))
            break;
    return line;
}
