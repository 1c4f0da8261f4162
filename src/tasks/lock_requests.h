/* What can be asked of the locks feature. The sender has checked every value against its limit,
 * has set the shard to that of the lock's name, and keeps all that a request points to until it is
 * answered. */
#pragma once

#include "base/duration.h"
#include "model/idempotency.h"

/* It has no settings. */
extern const struct feature locks_feature;

enum {
    LOCKS_MAX = 50000,       /* that are held at once */
    LOCK_WAITERS_MAX = 1000, /* of one lock */
    LOCK_TEXT_BYTES_MAX = 255,
    LOCK_TTL_MS_MAX = DAY_MS,
    LOCK_WAIT_MS_MAX = 5 * MINUTE_MS,

    /* For this long, a release can be repeated. */
    LOCK_RELEASE_KEPT_MS = 10 * MINUTE_MS,
};

struct acquire_request {
    struct request request;
    const char *name;
    const char *owner; /* may be NULL */
    const char *token; /* for the new hold; the rules have no entropy to make one from */
    int64_t ttl_ms;
    int64_t wait_ms;
    struct idempotency idempotency; /* its scope is not used: a key belongs to one hold */

    /* The rules' own, and zeroed by the sender. */
    struct link lock_link;
    struct timer wait_timer;
};
extern const struct command_type lock_acquire_command;

struct lock_request {
    struct request request;
    const char *name;
    const char *token; /* not for lock_get_command */
    int64_t ttl_ms;    /* only for lock_renew_command */
};
extern const struct command_type lock_renew_command;
extern const struct command_type lock_release_command;
extern const struct command_type lock_get_command;
