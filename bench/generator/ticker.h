/* A timer that ticks on each whole millisecond of the wall clock, from the next whole second. */
#pragma once

#include <stdint.h>

enum {
    TICK_US = 1000
};

/* A descriptor for the caller to close. Sets *first_us, if it is given, to the first tick's time.
 */
int ticker_open(int64_t *first_us);

/* The ticks since the last call, once the descriptor is readable. */
int64_t ticker_read(int ticker);
