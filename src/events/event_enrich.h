/* What is done to every event, once its header or its JSON has been read. */
#pragma once

#include "events/event_draft.h"
#include "events/event_reader.h"

/* These read the message as far as formats and decoders know it, and settle the addresses,
 * `device.id` and `@timestamp`. The origin's texts are borrowed like values. */
void event_enrich_line(struct event_draft *draft, const struct event_origin *origin);
void event_enrich_json(struct event_draft *draft, const struct event_origin *origin);
