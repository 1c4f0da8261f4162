/* The event loop's way to the engine's thread and back. */
#pragma once

#include "engine/engine_thread.h"
#include "model/run.h"

#include <event2/event.h>

struct gateway;

/* Called on the loop. Takes ownership of the run. */
typedef void run_starter(struct run *run, void *context);

/* Takes ownership of the engine, and starts it. */
struct gateway *gateway_new(struct event_base *loop, struct engine *engine, run_starter *start_run,
                            void *context);

/* Stops the engine. Every request that is still out gets its answer first. */
void gateway_free(struct gateway *gateway);

/* The request's on_answer is called later, on the loop. */
void gateway_submit(struct gateway *gateway, struct request *request);

/* From now on no new work starts, and no request is kept waiting. */
void gateway_drain(struct gateway *gateway);

/* As of the engine's last step; all zero once it has stopped. */
struct engine_status gateway_status(const struct gateway *gateway);
