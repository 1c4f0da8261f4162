/* Seeded randomness (SplitMix64): the same seed gives the same run. Not for secrets. */
#pragma once

#include <stdint.h>

struct rng {
    uint64_t state;
};

uint64_t rng_next(struct rng *rng);

/* From `low` to `high`, both included. */
int64_t rng_between(struct rng *rng, int64_t low, int64_t high);
