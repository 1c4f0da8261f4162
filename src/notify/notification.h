/* A notification: what a channel is sent. A task of the channel's queue, with the same id, delivers
 * it and holds its body, which never changes. */
#pragma once

#include "notify/digest_entry.h"

enum notification_status {
    NOTIFICATION_GATHERING,
    NOTIFICATION_SENDING,
    NOTIFICATION_DELIVERED,
    NOTIFICATION_FAILED,
};

/* In the order of the enum, then NULL. */
extern const char *const notification_status_names[];

/* The row is live until it has been delivered or has failed. */
struct notification {
    struct row row;
    struct course course;
    enum notification_status status;
    const char *group_fields;
    int64_t count;
    int64_t resolved_count; /* of those, where the channel resolves whole notifications */
    const char *draft;      /* JSON, while it is gathered */
    int64_t task;
    int64_t due_ms; /* of its first digest */
    int64_t created_ms;
    int64_t ended_ms;
    int64_t nonce;
    const char *error; /* why it failed; may be NULL */

    /* Once it has failed: the entry that its alerts went on in, and that entry's channel. */
    int64_t next_entry;
    const char *next_channel;
};

extern const struct table notification_table;

/* As rows_get. */
const struct notification *notification_get(struct rows *rows, int64_t number);
const struct notification *notification_find(struct rows *rows, const char *id);

struct uid notification_id(const struct notification *notification);
void notification_write_json(const struct notification *notification, GString *out);

/* Makes its task from its draft. */
void notification_seal(struct batch *batch, const struct notification *notification);
