/* ArcSight's CEF and QRadar's LEEF: a header of fields between bars, and then pairs. */
#pragma once

#include "events/event_draft.h"

/* Whether the text starts as one of the two does. */
bool cef_starts_at(const char *text);

/* False, with nothing changed, unless the message has a whole header of one of the two. */
bool cef_read(struct event_draft *draft, const char *message);
