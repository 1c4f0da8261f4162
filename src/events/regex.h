/* Regular expressions over UTF-8, with a bound on the work that one text can cause. */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct regex_options {
    bool ignores_case;
    bool is_multiline; /* ^ and $ also match at a line feed */
    bool is_dot_all;   /* a dot also matches a line feed */
};

/* NULL, with *error set, if the pattern is malformed. */
struct regex *regex_new(const char *pattern, struct regex_options options, GError **error);
void regex_free(struct regex *regex);

/* Whether the pattern occurs in the text; false too if finding out would pass the bound. Any
 * number of threads may call this at once. */
bool regex_matches(const struct regex *regex, const char *text);
