/* The task queue through which a channel's notifications are delivered. */
#pragma once

#include "base/arena.h"
#include "tasks/settings.h"

const char *channel_queue_name(struct arena *arena, const char *channel);

/* That of its queue. All that waits for the channel lies there. */
unsigned channel_shard(const char *channel);

/* A notification is retried for a day; then its alerts join the channel's next digest. */
extern const struct queue_settings channel_queue_default;
