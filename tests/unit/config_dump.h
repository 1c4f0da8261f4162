/* A configuration as text, so that two of them can be compared. */
#pragma once

#include "server/config.h"

/* One line for each queue, channel and rule, and one for the rest. A rule's conditions are left
 * out. The caller frees the result. */
char *config_dump(const struct config *config);

/* The dump of a text that must be valid. */
char *config_dump_text(const char *text);
