/* A device as it is stored, on the shard of its id. A heartbeat does not change the row. */
#pragma once

#include "model/batch.h"

enum {
    DEVICE_ID_BYTES_MAX = 255,
    DEVICE_ZONE_BYTES_MAX = 64,
    DEVICE_LABELS_BYTES_MAX = 2 * KIB,
    DEVICE_ERROR_BYTES_MAX = 1 * KIB,
};

enum device_status {
    DEVICE_ACTIVE,
    DEVICE_SILENT, /* that has been announced, and its return has not */
};

enum policy_outcome {
    POLICY_UNREPORTED,
    POLICY_APPLIED,
    POLICY_FAILED,
};

/* Each in its enum's order, then NULL. */
extern const char *const device_status_names[];
extern const char *const policy_outcome_names[];

/* What a device last said of a policy. Zeroed if it has none. */
struct policy_report {
    enum policy_outcome outcome;
    int64_t revision;
    const char *policy;
    int64_t version;
    const char *error;
    int64_t reported_ms;
};

struct device {
    struct row row;
    const char *id;
    int64_t slot; /* in its shard's roster */
    const char *group;
    const char *zone; /* may be NULL */
    enum device_status status;
    int64_t alert;       /* the row of the one that says it is silent, or 0 */
    int64_t is_stranger; /* nothing but its events has told of it */
    int64_t created_ms;
    int64_t enrolled_ms;     /* 0 without a token, as the next is then NULL */
    const char *digest;      /* of its token's secret, which is kept nowhere */
    const char *enrolled_by; /* the digest of the enrolment's Idempotency-Key; may be NULL */
    struct policy_report report;
    const char *labels; /* a JSON object of strings, written by json_put_text */
};

extern const struct table device_table;

/* Like rows_find, these give NULL both for no such device and for one that is not fetched yet. */
const struct device *device_find(struct batch *batch, const char *id);
const struct device *device_find_by_token(struct batch *batch, int64_t number, const char *digest);

/* Puts what a handler needs to know of a device into an open object. */
void device_put_identity(GString *out, const struct device *device);

/* Puts all that users see into an open object. */
void device_put_json(GString *out, const struct device *device, int64_t last_seen_ms);
