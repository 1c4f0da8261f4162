/* The rules of notifying, as an engine sees them. They work on the shard of a channel's queue:
 *
 *   news     an alert's shard sends each of its channels an entry, and later what has changed
 *   collect  the entry waits in a digest, unless a silence catches it
 *   review   decides when the channel gets a notification, and settles those that are under way
 *   gather   makes a notification of one digest that is due, or of all, and queues it as a task
 *
 * A notification is made only when a call could start. Until then its alerts can still be merged
 * with others, revised and silenced. */
#pragma once

#include "alerts/settings.h"
#include "model/reminders.h"

/* Its settings are a struct alert_settings. It needs tasks_feature and silences_feature in the same
 * engine. */
extern const struct feature notify_feature;

struct notify {
    const struct alert_settings *settings;
    GHashTable *outlets; /* by the channel's name */
    struct reminders escalations;
};

struct notify *notify_of(const struct batch *batch);

/* NULL if the configuration has no such channel. */
const struct channel *notify_channel(const struct batch *batch, const char *name);

/* Until when to keep what tells of an alert's fate, once it is settled. That outlasts the alert. */
int64_t notify_expiry_ms(const struct batch *batch);

/* How many alerts wait in the channel's digests. */
int64_t notify_waiting_count(const struct batch *batch, const char *channel);

/* Appends Prometheus text. */
void notify_write_metrics(const struct batch *batch, GString *out);
