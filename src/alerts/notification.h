/* A notification: what a digest sends. It is delivered as a task of its channel's queue. */
#pragma once

#include "model/batch.h"

struct notification {
    const char *channel;
    const char *group_fields;
    bool is_urgent;
    int64_t count;             /* of the alerts that it stands for */
    const char *const *alerts; /* JSON; those that it lists */
    size_t listed_count;
};

/* `shard` is the digest's. */
void notification_send(struct batch *batch, unsigned shard,
                       const struct notification *notification);

/* Gives the alerts of a notification that could not be delivered to the channel's next digest. */
void notification_return(struct batch *batch, const char *payload);
