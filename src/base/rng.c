#include "base/rng.h"

#include <glib.h>

uint64_t rng_next(struct rng *rng)
{
    rng->state += UINT64_C(0x9E3779B97F4A7C15);
    uint64_t mixed = rng->state;
    mixed = (mixed ^ (mixed >> 30)) * UINT64_C(0xBF58476D1CE4E5B9);
    mixed = (mixed ^ (mixed >> 27)) * UINT64_C(0x94D049BB133111EB);
    return mixed ^ (mixed >> 31);
}

int64_t rng_between(struct rng *rng, int64_t low, int64_t high)
{
    g_assert(low <= high);
    return low + (int64_t)(rng_next(rng) % ((uint64_t)(high - low) + 1));
}
