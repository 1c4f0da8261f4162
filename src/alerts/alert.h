/* An alert, as it is stored and as users see it. */
#pragma once

#include "alerts/settings.h"
#include "model/table.h"
#include "rules/burst.h"

struct alert {
    struct row row;
    const char *rule;
    enum severity severity;
    const char *group_fields; /* a JSON object */
    struct burst seen;        /* its events */
    int64_t first_ahead_ms;   /* how much later than `seen` its window has them, by a clock that is
                                 ahead */
    int64_t last_ahead_ms;
    int64_t created_ms;
    int64_t nonce;
    const char *event; /* JSON: the one that opened it */
};

extern const struct table alert_table;

void alert_write_json(const struct alert *alert, GString *out);
