/* For the commands that run until they are stopped. */
#pragma once

/* Readies the process for many connections. Call it before any thread is started. */
void daemon_set_up(void);
