/* A pull worker: it leases as many tasks as it has free slots, until it is told to stop. */
#pragma once

#include "cli/client.h"

struct work_plan {
    const struct client_options *server;
    const char *queue;
    const char *const *command; /* the program and its arguments, then NULL */
    int concurrency;
    int64_t ttl_ms;
    int64_t timeout_ms;
};

/* After SIGTERM or SIGINT it lets its programs end, and after a second one it stops them. False,
 * with *error set, if it could not begin or carry on. A server that is away is waited for. */
bool work_loop_run(const struct work_plan *plan, GError **error);
