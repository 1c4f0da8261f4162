/* Signs of life. The usual one, of a device that is known and not silent, changes only memory. */
#pragma once

#include "model/batch.h"

/* From any shard. An id that is not known becomes a device, unless it is unfit to be one. */
void heartbeat_note(struct batch *batch, const char *id);

extern const struct message_type heartbeat_message;
