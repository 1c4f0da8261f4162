/* Lists of key=value, as several formats have them. */
#pragma once

#include "events/event_draft.h"

struct pair_syntax {
    const char *prefix;    /* of the fields' names */
    const char *separator; /* ends a value only where a key and "=" follow it */
    bool has_quotes;       /* a value may stand in them, with escapes; else it is as written */
    bool has_escapes;      /* in a value without quotes */
};

/* Whether the text starts with a key and "=". */
bool pairs_start_at(const char *text);

/* Adds each pair to the event, as pairs_add does. False if the event had no room for them all. */
bool pairs_read(struct event_draft *draft, const char *text, const struct pair_syntax *syntax);

/* Adds a field of the event's own. One that comes twice becomes an array of its values. Without
 * room for it, this sets `log.truncated` and gives false. */
bool pairs_add(struct event_draft *draft, const char *prefix, struct bytes key, const char *value);

/* The length of the text up to `closing` or the end, where a backslash hides the byte after it. */
size_t pairs_escaped_length(const char *text, char closing);

/* A copy in which a backslash and one of `escaped` stand for that, with n and r for line ends. */
char *pairs_unescape(struct arena *arena, struct bytes text, const char *escaped);
