/* A notification, put into words for people. Every kind of channel but the webhook sends this. */
#pragma once

#include "alerts/settings.h"
#include "base/arena.h"
#include "delivery/defang.h"

#include <stdbool.h>

enum {
    /* With this much room, the text holds at least the most severe alert. */
    NOTICE_TEXT_BYTES_MIN = 2048,
};

struct notice_style {
    markup_escape *escape; /* may be NULL */
    size_t text_bytes_max; /* at least NOTICE_TEXT_BYTES_MIN */
    bool is_summary;       /* nothing from a log is in it, for a service that refused that */
};

struct notice {
    const char *subject; /* one line, of less than 500 bytes */
    const char *text;    /* the subject, and then the alerts that fit, the most severe first */
    const char *device;  /* that of the most severe alert, or NULL */
    enum severity severity;
    int64_t created_ms;
    const char *resolves; /* the id of the notification that this one closes, or "" */
};

/* `notification` is the JSON that a webhook gets. A member that is missing, or of another type, is
 * passed over, and one that is unknown is shown if it is a plain value. */
struct notice notice_make(struct arena *arena, struct bytes notification,
                          struct notice_style style);
