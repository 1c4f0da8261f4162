/* Adding, changing and removing schedules, for the API and for the configuration. All shards must
 * be loaded, since only then is a name known to be free. */
#pragma once

#include "tasks/schedule.h"

/* `stored` is NULL for a new one. `spec` must last as long as the batch. */
const struct schedule *schedule_save(struct batch *batch, const struct schedule *stored,
                                     const char *name, const struct schedule_spec *spec);

/* Its tasks and its history stay. */
void schedule_remove(struct batch *batch, const struct schedule *schedule);

/* Makes the stored schedules agree with the configuration, before the batch ends. */
void schedules_follow_file(struct batch *batch);
