/* Strings that nobody can guess. */
#pragma once

#include "base/arena.h"

/* The prefix, then 32 bytes of the system's entropy in hexadecimal. */
const char *token_new_secret(struct arena *arena, const char *prefix);
