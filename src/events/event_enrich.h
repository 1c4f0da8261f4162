/* What is done to every event, whichever format it came in. */
#pragma once

#include "events/event_draft.h"

/* Unwraps a repeated message, runs its program's decoder, and settles `source.ip`, `device.id`
 * and `@timestamp`. `sender` is borrowed like a value, and may be NULL. */
void event_enrich(struct event_draft *draft, const char *sender);
