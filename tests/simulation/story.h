/* One run: a storm of work and faults, and then a calm in which all must come right. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Returns only if every check has passed. */
void story_run(uint64_t seed, bool is_traced);
