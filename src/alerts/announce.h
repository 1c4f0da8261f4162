/* Tells an alert's channels what has happened to it. */
#pragma once

#include "alerts/alert.h"
#include "model/batch.h"

/* The caller has leave to change the alert. `channels` is their names, packed, and counts only when
 * the alert opens. One that the configuration no longer has is passed over. */
void announce(struct batch *batch, struct alert *alert, enum news news, struct bytes channels);

/* For an alert that has not reached that status yet. */
void announce_status(struct batch *batch, const struct alert *alert, enum alert_status status,
                     const char *by, const char *comment);
