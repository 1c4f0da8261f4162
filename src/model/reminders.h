/* Timers that belong to rows. When one is due, a command for its row follows on the row's shard. */
#pragma once

#include "model/batch.h"

struct reminder_due {
    struct command command;
    int64_t number; /* of the row */
};

/* Zeroed before its first use. */
struct reminders {
    GHashTable *by_number[SHARD_COUNT];
};

/* Moves the row's reminder if it has one. `type` gets a struct reminder_due. */
void reminders_set(struct reminders *reminders, struct batch *batch, const struct row *row,
                   const struct command_type *type, int64_t due_ms);

void reminders_cancel(struct reminders *reminders, const struct row *row);
void reminders_forget(struct reminders *reminders, shard_set shards);
