/* A message that is a list of key=value, as firewalls and logfmt write it. */
#pragma once

#include "events/event_draft.h"

/* False, with nothing changed, unless the message starts with a pair and has another. */
bool key_value_read(struct event_draft *draft, const char *message);
