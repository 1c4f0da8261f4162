/* Lets {file: PATH} and {env: NAME} stand for a value that should not be in the file. */
#pragma once

#include "server/config_value.h"

/* If the value names a place, makes it the text that is kept there. Either way, no error repeats
 * the value from then on. */
bool config_secret_resolve(struct config_value *value);
