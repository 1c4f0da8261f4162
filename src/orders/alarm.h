/* When each order must next be looked at. An order that waits costs no memory but its alarm. */
#pragma once

#include "model/batch.h"

GHashTable *alarms_new(void);
void alarms_forget(GHashTable *alarms, shard_set shards);

/* What an alarm adds to the batch when it rings. Its command must set or clear the alarm. */
struct wake {
    struct command command;
    int64_t order_number;
};
extern const struct command_type order_wake_command;

void alarm_set(struct batch *batch, const struct row *order, int64_t due_ms);
void alarm_clear(struct batch *batch, int64_t order_number);
