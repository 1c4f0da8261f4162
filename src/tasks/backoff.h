/* How long a task waits for its retry. */
#pragma once

#include "base/rng.h"
#include "tasks/settings.h"

/* `retry` counts from 1. The wait doubles from the policy's backoff, is up to a quarter longer by
 * chance, and never passes max_backoff. */
int64_t backoff_ms(const struct retry_policy *policy, int64_t retry, struct rng *rng);
