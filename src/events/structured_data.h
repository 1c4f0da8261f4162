/* RFC 5424's structured data: `[ID NAME="VALUE" …][ID …]`. */
#pragma once

#include "events/event_draft.h"

/* Reads the well-formed elements at the front of *text, each parameter as the field
 * `log.syslog.structured_data.ID.NAME`. False if there is none. */
bool structured_data_read(struct event_draft *draft, const char **text);
