/* What the configuration decides about alerts: the rules, and the channels that they notify. */
#pragma once

#include "rules/rule.h"

struct channel {
    const char *name;
    const char *const *by; /* ends in NULL; may be empty */
    int64_t wait_ms;
    int64_t every_ms;
};

struct alert_settings {
    GPtrArray *rules; /* of struct rule */
    struct rule_index *rule_index;
    GPtrArray *channels; /* of struct channel */
    GPtrArray *decoders; /* of struct custom_decoder */
    int64_t keep_alerts_ms;
    int64_t keep_events_ms;
    int64_t keep_events_bytes;
};

/* NULL if there is none of that name. */
const struct rule *alert_settings_rule(const struct alert_settings *settings, const char *name);
const struct channel *alert_settings_channel(const struct alert_settings *settings,
                                             const char *name);
