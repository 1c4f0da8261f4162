/* Finds the devices that have fallen silent. A timer for each would cost more memory than all the
 * rest, so each shard walks a stretch of its roster every second. */
#pragma once

#include "devices/registry.h"

/* Does nothing if the ward is being patrolled, or if there is nothing to watch. */
void patrol_begin(struct batch *batch, struct ward *ward);

/* The server has been deaf for that long, or the clock was set by that much. A device gets its
 * whole limit again, unless that is so long that the gap hardly matters. */
void patrol_excuse(struct batch *batch, int64_t gap_ms);

/* Stores the change, and announces it if the device's group is watched. */
void patrol_set_status(struct batch *batch, const struct device *device, enum device_status status);
