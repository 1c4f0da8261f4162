/* Reads the configuration again, and puts all of it into force or none. */
#pragma once

#include "server/call.h"

/* `call` is answered with the outcome, and may be NULL. The outcome is logged either way. */
void reload_start(struct server *server, struct call *call);
