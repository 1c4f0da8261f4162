/* The message that carries one group's hits for several rules. An event that counts for three
 * rules, as a failed login does, is in it once. */
#pragma once

#include "alerts/hits.h"

extern const struct message_type bundle_message;

/* `all_channels` must outlive it. */
struct bundle *bundle_new(const char *group_fields, const GPtrArray *all_channels);

/* Hits with the same `event_number` share their event, if they come one after the other. */
void bundle_add(struct bundle *bundle, const struct rule *rule, const struct hit *hit,
                int64_t event_number);

/* About how long its message is. */
size_t bundle_bytes(const struct bundle *bundle);

/* Appends the message, and frees the bundle. */
void bundle_finish(struct bundle *bundle, GString *out);
