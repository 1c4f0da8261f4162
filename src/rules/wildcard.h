/* Sigma's string patterns: `*` is any run of characters and `?` is any one. A backslash makes a
 * following `*`, `?` or backslash stand for itself, and is an ordinary character anywhere else. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>

struct wildcard_options {
    bool is_open_at_start; /* anything may come before the pattern */
    bool is_open_at_end;
    bool is_cased;
    bool takes_any_dash; /* for the - or / that starts an option, as Windows programs do */
};

/* `pattern` is valid UTF-8. */
const struct wildcard *wildcard_new(struct arena *arena, const char *pattern,
                                    struct wildcard_options options);

/* The one text that the pattern stands for, or NULL if it has a wildcard. */
const char *wildcard_literal(struct arena *arena, const char *pattern);

/* The text of a clue that every match holds. */
const char *wildcard_clue(struct arena *arena, const struct wildcard *wildcard);

/* `text` is valid UTF-8. Takes at most its length times the pattern's, and allocates nothing. */
bool wildcard_matches(const struct wildcard *wildcard, const char *text);
