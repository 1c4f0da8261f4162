/* What became of an alert at each of its channels.
 *
 * That is never copied back to the alert. It is read off the rows of several shards, so this is for
 * a reader of the store, and not for a rule. */
#pragma once

#include "alerts/alert.h"

/* The alert, with the member `channels`. The result is whole once `rows` has missed nothing. */
void fate_write_alert(struct rows *rows, const struct alert *alert, GString *out);
