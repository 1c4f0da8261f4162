/* A running `journalctl`, which follows a journal and prints each entry as a line of JSON. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Neither descriptor blocks. */
struct journalctl {
    GPid pid;
    int output;
    int errors;
    char *complaint; /* the last that it said on standard error, or NULL */
};

/* It begins with the cursor's own entry; or at `since_s` if the cursor is empty. `folder` is NULL
 * for the host's journal. It ends with the calling thread at the latest. */
bool journalctl_start(struct journalctl *program, const char *folder, const char *cursor,
                      int64_t since_s, GError **error);

/* Takes what it has said on standard error. False if that is nothing new. */
bool journalctl_listen(struct journalctl *program);

/* Kills it if it still runs, and gives why it ended, which the caller frees. */
char *journalctl_stop(struct journalctl *program);
