/* Reads the fields of a cron expression whose dialect is known. */
#pragma once

#include "tasks/cron.h"

/* `texts` ends in NULL, and is in capitals. False, with *error set, if it is not valid. */
bool cron_read_fields(char *const *texts, enum cron_dialect dialect, struct cron *cron,
                      GError **error);
