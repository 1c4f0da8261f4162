/* Sigma's string patterns: `*` is any run of characters and `?` is any one. A backslash makes a
 * following `*`, `?` or backslash stand for itself, and is an ordinary character anywhere else. */
#pragma once

#include <stdbool.h>

struct wildcard_options {
    bool is_open_at_start; /* anything may come before the pattern */
    bool is_open_at_end;
    bool is_cased;
};

/* `pattern` is valid UTF-8. The caller frees the result with g_free. */
struct wildcard *wildcard_new(const char *pattern, struct wildcard_options options);

/* `text` is valid UTF-8. Takes at most its length times the pattern's, and allocates nothing. */
bool wildcard_matches(const struct wildcard *wildcard, const char *text);
