/* Which alerts a silence is about: a rule's `match`, written in JSON. */
#pragma once

#include "base/json_read.h"
#include "events/event.h"

/* NULL, with *error set, if the JSON is no such mapping. */
struct silence_match *silence_match_new(const char *json, GError **error);
void silence_match_free(struct silence_match *match);

/* An alert's JSON as the fields that a silence sees: `rule`, `severity`, each field of the group as
 * `group.NAME`, and the fields of the event and then the group by their own names. */
struct event silence_view_alert(struct arena *arena, const char *alert);

bool silence_match_accepts(const struct silence_match *match, const struct event *alert);
