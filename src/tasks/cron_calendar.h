/* Searches the calendar for what a cron expression names. It knows no zone: a time here is what a
 * wall clock shows, counted in seconds as if that clock were on UTC. */
#pragma once

#include "tasks/cron.h"

/* The first match at or after `from_s`, or CRON_NEVER. */
int64_t cron_calendar_next_s(const struct cron *cron, int64_t from_s);
