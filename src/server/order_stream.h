/* An order's server-sent events.
 *
 * A stream is one long poll, sent to the engine again each time that its answer has been written.
 * So a slow reader holds one page at most, and nothing is sent before its commit. */
#pragma once

#include "server/call.h"

/* The handler of the route. */
void order_stream_open(struct call *call);
