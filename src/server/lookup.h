/* Reads that follow one row to the next, across shards. Like a listing they see what is committed,
 * on a connection of their own, and never hold up the engine. */
#pragma once

#include "server/call.h"
#include "store/store.h"

/* Asks `rows` for what it needs, as a command's fetch does, and writes what it finds. */
typedef void lookup_writer(struct rows *rows, void *context, GString *out);

/* Calls `write` until it has missed nothing, in one transaction, and leaves its last text. */
bool lookup_write(struct store *store, lookup_writer *write, void *context, GString *out,
                  GError **error);

/* False if there is nothing of that id. */
typedef bool lookup_finder(struct rows *rows, const char *id, GString *out);

/* Answers the call with the thing that its path names, or with 404. */
void lookup_start(struct call *call, const char *noun, lookup_finder *find);
