/* The launcher is a process that forks a guardian for each order. It is itself forked once, and
 * early, so a run costs the same however large the server has grown since. */
#pragma once

#include "delivery/exec_guardian.h"

#include <sys/types.h>

struct exec_launcher {
    pid_t pid;
    int socket;
};

/* Programs get `environment`. False, with errno set, on failure. */
bool exec_launcher_open(struct exec_launcher *launcher, char **environment);

/* Waits for the launcher and its guardians, whose channels must have been closed. */
void exec_launcher_close(const struct exec_launcher *launcher);

/* The order's descriptors stay the caller's. 0, or an errno: EAGAIN until the socket is writable
 * again, and EPIPE if the launcher has died. */
int exec_launcher_send(const struct exec_launcher *launcher, struct exec_order *order);
