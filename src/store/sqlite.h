/* The store in one SQLite file. */
#pragma once

#include "store/store.h"

/* Opens the file's one writer, and makes the schema if the file is new. The schema must outlive
 * the store. NULL, with *error set, if the file is unusable or has another version. */
struct store *sqlite_store_open(const char *path, const struct schema *schema, GError **error);

/* Opens a file that has a writer, for scans and for fetching by number. It sees what has been
 * committed. */
struct store *sqlite_store_open_reader(const char *path, const struct schema *schema,
                                       GError **error);
