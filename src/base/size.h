/* Sizes as people write them: 512KiB, 64MiB, 2GB. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A whole number and a unit: B, KiB to TiB in steps of 1024, or kB to TB in steps of 1000, in any
 * case. False for anything else, or past INT64_MAX. */
bool size_parse(const char *text, int64_t *size_bytes);

/* In the largest unit that divides the size. The caller frees the result. */
char *size_format(int64_t size_bytes);
