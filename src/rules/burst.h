/* Events that lie close together: what an alert stands for. */
#pragma once

#include <stdint.h>

struct burst {
    int64_t first_ms;
    int64_t last_ms;
    int64_t count;
};
