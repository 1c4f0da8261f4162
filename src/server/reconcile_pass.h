/* One walk over all quotas, which holds each against Redis and, in an audit, against its orders. It
 * takes a page at a time, repairs Redis, and raises an alert for what it has found. */
#pragma once

#include "server/server.h"

enum {
    DRIFTS_LISTED_MAX = 100
};

struct drift {
    const char *quota;
    bool is_in_redis; /* and so repaired; otherwise between the quota and its orders */
    int64_t found;    /* what Redis had left, or the quota's used slots */
    int64_t expected;
};

struct findings {
    const char *failure; /* NULL if the walk came to its end */
    int64_t quota_count;
    int64_t order_count;
    bool has_missed_redis; /* there is a gate, and it was down */
    int64_t repaired_count;
    int64_t unbalanced_count;
    struct drift drifts[DRIFTS_LISTED_MAX];
    size_t listed_count;
};

/* The findings last as long as the callback does. */
typedef void pass_callback(const struct findings *findings, void *context);

/* Only one audit may run at a time. A pass fails at its next step once the server is stopping. */
void reconcile_pass_start(struct server *server, bool is_audit, pass_callback *on_end,
                          void *context);
