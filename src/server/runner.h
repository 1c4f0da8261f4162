/* Carries out the runs that the engine releases, and reports each one's end to it. */
#pragma once

#include "model/run.h"

struct server;

struct runner *runner_new(struct server *server);

/* Aborts what is in flight, and starts and reports nothing more. Those leases run out by
 * themselves, as after a crash, since the receiver may still be at work. */
void runner_abort(struct runner *runner);

/* After runner_abort, and once the engine has answered every report. */
void runner_free(struct runner *runner);

/* Takes ownership of the run. */
void runner_start(struct runner *runner, struct run *run);

/* Whether every run has ended, and the engine has committed that. */
bool runner_is_idle(const struct runner *runner);
