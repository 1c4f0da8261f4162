/* An alert that the server raises itself, and that reaches people as any other does. */
#pragma once

#include "alerts/settings.h"
#include "model/batch.h"

/* Of the rule, only the name, the severity and the channels count. The group is the one field with
 * that value, and `event` is JSON. */
void own_alert_raise(struct batch *batch, const struct rule *rule, const char *field,
                     const char *value, const char *event);
