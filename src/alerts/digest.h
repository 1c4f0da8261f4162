/* Digests: each collects the alerts of one channel and group, and sends them as one notification.
 * Critical alerts have a digest of their own, which never waits. */
#pragma once

#include "alerts/settings.h"
#include "model/batch.h"

/* Alerts past either bound are only counted. */
enum {
    DIGEST_LISTED_ALERTS_MAX = 100,
    DIGEST_LISTED_BYTES_MAX = 512 * KIB,
};

#define DIGEST_PACE_URGENT "urgent"
#define DIGEST_PACE_USUAL "usual"

/* The row is live while alerts wait. After that it is kept until the digest may send again. */
struct digest {
    struct row row;
    const char *channel;
    const char *group_fields;
    const char *pace;
    int64_t due_ms; /* when it sends; while it is empty, the earliest that it may */
    int64_t count;
    int64_t listed_count;
    int64_t listed_bytes;
    struct bytes entries; /* packed: for each listed alert, its row and its entry's */
};

struct digest_entry {
    struct row row;
    const char *alert;
};

extern const struct table digest_table;
extern const struct table digest_entry_table;

/* How the digest waits. An urgent one does not, nor one whose channel has been removed. */
struct channel digest_timing(const struct batch *batch, const struct digest *digest);
