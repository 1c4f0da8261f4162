/* Finds text that every match of a regular expression holds. */
#pragma once

#include "base/arena.h"

/* The longest run of ASCII that the valid pattern demands. Empty if it demands none, or uses a
 * feature that could make this wrong. */
const char *regex_clue(struct arena *arena, const char *pattern);
