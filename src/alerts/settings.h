/* What the configuration decides about alerts: the rules, and the channels that they notify. */
#pragma once

#include <glib.h>
#include <stdint.h>

enum {
    THRESHOLD_COUNT_MAX = 10000,
    GROUP_FIELDS_MAX = 8, /* in a threshold's or a digest's `by` */
};

/* The numbers are stored. */
enum severity {
    SEVERITY_INFORMATIONAL,
    SEVERITY_LOW,
    SEVERITY_MEDIUM,
    SEVERITY_HIGH,
    SEVERITY_CRITICAL,
};

/* In the order of the enum, then NULL. */
extern const char *const severity_names[];

struct threshold {
    int64_t count; /* 0 for no threshold: each matching event is an alert */
    int64_t within_ms;
    const char *const *by; /* ends in NULL; may be empty */
};

struct rule {
    const char *name;
    struct matcher *matcher;
    struct threshold threshold;
    enum severity severity;
    const char *const *notify; /* names of channels, then NULL; NULL itself for every channel */
};

struct channel {
    const char *name;
    const char *const *by; /* ends in NULL; may be empty */
    int64_t wait_ms;
    int64_t every_ms;
};

struct alert_settings {
    GPtrArray *rules;    /* of struct rule */
    GPtrArray *channels; /* of struct channel */
    GPtrArray *decoders; /* of struct custom_decoder */
    int64_t keep_alerts_ms;
    int64_t keep_events_ms;
};

/* NULL if there is none of that name. */
const struct rule *alert_settings_rule(const struct alert_settings *settings, const char *name);
const struct channel *alert_settings_channel(const struct alert_settings *settings,
                                             const char *name);
