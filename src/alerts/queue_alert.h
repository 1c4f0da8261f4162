/* Makes alerts of what goes wrong in a queue, so that it reaches people as other alerts do. */
#pragma once

#include "tasks/settings.h"

void queue_alert_raise(struct batch *batch, const struct queue_trouble *trouble);
