/* Tells an alert's channels what has happened to it. */
#pragma once

#include "alerts/alert.h"
#include "model/batch.h"

/* The caller has leave to change the alert. `channels` is their names, packed, and counts only when
 * the alert opens. One that the configuration no longer has is passed over. */
void announce(struct batch *batch, struct alert *alert, enum news news, struct bytes channels);

/* Stores a new alert on the caller's shard, which the draft names, and announces it. `notify` is as
 * a rule's. */
const struct alert *announce_opening(struct batch *batch, struct alert draft,
                                     const char *const *notify);

/* For an alert that has not reached that status yet. */
void announce_status(struct batch *batch, const struct alert *alert, enum alert_status status,
                     const char *by, const char *comment);
