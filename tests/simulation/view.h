/* Reads the JSON that the server gives out. A member that is asked for must be there. */
#pragma once

#include "base/json_read.h"

const char *view_text(const struct json *object, const char *name);
bool view_is(const struct json *object, const char *name, const char *text);
bool view_boolean(const struct json *object, const char *name);
int64_t view_integer(const struct json *object, const char *name);
int64_t view_time(const struct json *object, const char *name);

/* The first element of an array, or NULL if it is empty. */
const struct json *view_first(const struct json *object, const char *name);

/* Whether the member is written exactly so. */
bool view_is_raw(const struct json *object, const char *name, const char *raw);
