/* Appends JSON to a string, and puts the commas in.
 *
 * `name` is the member's name inside an object, and NULL anywhere else. A value that follows a
 * line feed starts a new document, which makes JSON Lines. */
#pragma once

#include "base/bytes.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

void json_begin_object(GString *out, const char *name);
void json_end_object(GString *out);
void json_begin_array(GString *out, const char *name);
void json_end_array(GString *out);

/* NULL is written as null, and bad UTF-8 as U+FFFD: the output is valid whatever comes in. */
void json_put_text(GString *out, const char *name, const char *text);
void json_put_integer(GString *out, const char *name, int64_t value);
void json_put_boolean(GString *out, const char *name, bool value);
void json_put_time(GString *out, const char *name, int64_t time_ms);

/* `json` is one valid JSON value, and is copied byte for byte. */
void json_put_raw(GString *out, const char *name, const char *json);
