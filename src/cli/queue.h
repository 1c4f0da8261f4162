#pragma once

#include "cli/view.h"

/* A table of queues, as `detent queue list` and `detent status` show it. */
extern const struct item queue_columns[];
