#include "tasks/backoff.h"

int64_t backoff_ms(const struct retry_policy *policy, int64_t retry, struct rng *rng)
{
    int64_t doubled_ms = policy->backoff_ms;
    for (; retry > 1 && doubled_ms > 0 && doubled_ms < policy->max_backoff_ms; retry--)
        doubled_ms *= 2;

    /* Jitter keeps tasks that failed together from retrying together. The range is hung from its
     * top, so that it stays as wide at the cap. */
    int64_t longest_ms = MIN(doubled_ms + doubled_ms / 4, policy->max_backoff_ms);
    return rng_between(rng, longest_ms - longest_ms / 5, longest_ms);
}
