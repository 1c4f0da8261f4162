/* What the routes of tasks and of queues share. */
#pragma once

#include "server/call.h"

/* Ends a call that has no body with a struct task_request for the queue and id in its path. */
void api_ask(struct call *call, const struct command_type *type);
