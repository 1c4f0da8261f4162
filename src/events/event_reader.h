/* Turns a body or a file's text into events. */
#pragma once

#include "base/bytes.h"
#include "events/event.h"

enum event_format {
    EVENT_FORMAT_LINES,      /* log lines; any line is an event */
    EVENT_FORMAT_JSON_LINES, /* one JSON object a line */
    EVENT_FORMAT_JSON,       /* a JSON object, or an array of them */
    EVENT_FORMAT_RECORDS,    /* as record.h packs them; each is read as one log line */
};

/* What is known of events besides their text. */
struct event_origin {
    enum event_format format;
    const char *sender;  /* the device of an event that names no host; may be NULL */
    GTimeZone *zone;     /* of times without an offset */
    int64_t received_ms; /* settles a date without a year, and stands in for a missing time */
    const char *charset; /* one that has passed charset_check; NULL for UTF-8 */
    const char *device;  /* that of every event, whatever it says; mostly NULL */

    const GPtrArray *decoders; /* of struct custom_decoder; may be NULL */
    bool clamps_future; /* a time well after `received_ms` gives way to that: see `is_clamped` */
};

/* The event lasts until this returns. To stop the reading, set *error and return false. */
typedef bool event_visitor(const struct event *event, void *context, GError **error);

/* Visits the events in order. False, with *error set, if the visitor stops or if the text is not
 * in its format; the message then names the line or element, and earlier events have been
 * visited. Any number of threads may call this at once. */
bool event_read_all(struct bytes text, const struct event_origin *origin, event_visitor *visit,
                    void *context, GError **error);

/* False, with *error set, if these first bytes of a file show it to be UTF-16 or gzip. Read as
 * UTF-8, it would give events that no rule matches. event_read_all checks this itself. */
bool event_check_encoding(struct bytes start, GError **error);
