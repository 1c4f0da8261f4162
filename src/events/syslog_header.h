/* The start of a syslog line: RFC 5424's, a network device's, or RFC 3164's
 * `<PRI>TIME HOST PROGRAM[PID]: `, of which any part may be missing. */
#pragma once

#include "events/event_draft.h"

/* Puts what the header says into the draft, and returns the rest of the line: its message. That
 * is the whole line if it has no header. */
const char *syslog_header_read(struct event_draft *draft, const char *line);
