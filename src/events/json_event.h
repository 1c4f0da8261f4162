/* A JSON object as an event: nested objects become dotted names, and values stay as written. */
#pragma once

#include "events/event_draft.h"

/* Fills a draft that has no fields yet. Bad bytes become U+FFFD. False, with *error set and the
 * draft half filled, if the text is no JSON object, is past a limit, or has a bad `@timestamp`. */
bool json_event_read(struct event_draft *draft, struct bytes text, GError **error);
