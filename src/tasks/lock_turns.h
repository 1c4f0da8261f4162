/* How a lock passes from one holder to the next. */
#pragma once

#include "tasks/lock.h"

/* NULL if the lock is free. A hold whose time is up is ended first, since timers only run after a
 * batch's requests. */
struct lock *lock_find(struct batch *batch, const char *name);

/* Takes in a stored hold. */
void lock_recover(struct batch *batch, const struct hold *hold);

/* Makes the hold end `ttl_ms` from now. */
void lock_renew(struct batch *batch, struct lock *lock, int64_t ttl_ms);

/* Ends the hold, and frees `lock`. The first waiter that is still there begins the next. */
void lock_pass_on(struct batch *batch, struct lock *lock);

/* Tells the holder, and nobody else, about its hold. */
void lock_answer_holder(struct batch *batch, struct request *request, const struct lock *lock);

/* Tells all who wait that the lock is held. */
void lock_dismiss_waiters(struct batch *batch, struct lock *lock);
