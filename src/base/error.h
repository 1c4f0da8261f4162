/* Errors whose only use is to be told to a person. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Sets *error, as g_set_error does. Returns false, so that a caller can return the call. */
bool error_set(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
