/* Decides whether an event is one that a rule is about. Conditions take Sigma's form. */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct event;

/* A new matcher has no conditions, and so accepts every event. */
struct matcher *matcher_new(void);
void matcher_free(struct matcher *matcher);

/* Adds a condition that must hold besides the others. `selector` is "field|modifier|...". One of
 * the values must fit; a NULL value stands for a field that is absent. Copies what it keeps. False,
 * with *error set, for an unknown modifier or a value that does not suit it. */
bool matcher_add(struct matcher *matcher, const char *selector, const char *const *values,
                 size_t value_count, GError **error);

/* Any number of threads may call this at once. */
bool matcher_accepts(const struct matcher *matcher, const struct event *event);
