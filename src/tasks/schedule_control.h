/* What the commands of a struct schedule_request share. */
#pragma once

#include "tasks/schedule.h"

void schedule_fetch_asked(struct batch *batch, void *command);

/* For a schedule that exists. Refuses the request, and gives NULL, if its timing cannot be used. */
struct ticker *ticker_require_readable(struct batch *batch, struct schedule_request *ask);
