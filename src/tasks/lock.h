/* The locks that are held: in memory, in the store, and on the wheel.
 *
 * A lock exists only while it is held, so only a lock with a holder has waiters. Memory has all of
 * a hold, and its row is read only when the shard is loaded. */
#pragma once

#include "base/container.h"
#include "tasks/lock_requests.h"

/* One holder's turn with a lock. */
struct hold {
    struct row row;
    const char *name;
    const char *owner; /* may be NULL */
    const char *token;
    int64_t fence;
    int64_t acquired_ms;
    int64_t ttl_ms;              /* as last asked for */
    int64_t ends_ms;             /* as stored; the timer's has followed the clock's steps since */
    const char *idempotency_key; /* of the acquire; may be NULL */
    int64_t fingerprint;
};

extern const struct table hold_table;

struct lock {
    struct hold hold; /* owns its text */
    struct timer timer;
    struct link waiters; /* of struct acquire_request, the first to come first */
};

/* The feature's state: a GHashTable from name to struct lock. */
GHashTable *locks_new(void);
GHashTable *locks_of(const struct batch *batch);
void locks_forget(GHashTable *locks, shard_set shards);

/* A lock without waiters or a timer. It copies the hold. */
struct lock *lock_new(GHashTable *locks, const struct hold *hold);

/* Writes the hold as it now is. */
void lock_save(struct batch *batch, struct lock *lock);

/* From the store too. The lock must have no waiters left. */
void lock_delete(struct batch *batch, struct lock *lock);

static inline struct acquire_request *lock_waiter_of(struct link *link)
{
    return CONTAINER_OF(link, struct acquire_request, lock_link);
}

/* Takes the request out of the line and off the wheel, if it is there. */
void lock_stop_waiting(struct acquire_request *waiter);
