/* Reads JSON into a tree in which every value still knows the bytes that it came from. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>

enum {
    JSON_DEPTH_MAX = 256,
    JSON_VALUES_MAX = 1000000, /* in the tree; what lies below `tree_depth` does not count */
};

enum json_type {
    JSON_NULL,
    JSON_BOOLEAN,
    JSON_NUMBER,
    JSON_STRING,
    JSON_ARRAY,
    JSON_OBJECT,
};

struct json {
    enum json_type type;
    struct bytes raw; /* the value as it was written; points into the document */

    /* With escapes resolved, and a NUL after them. An escape can make a NUL or bad UTF-8. */
    struct bytes name;   /* of an object's member */
    struct bytes string; /* of a string */

    struct json *first; /* element or member */
    struct json *next;
    size_t count; /* of elements or members */
};

/* The tree lives in `arena` and borrows `document`. It goes `tree_depth` levels below the root;
 * deeper values are checked but not built. NULL, with *error set, if the document is not one
 * JSON value in UTF-8 or is past a limit. */
struct json *json_parse(struct arena *arena, struct bytes document, unsigned tree_depth,
                        GError **error);

/* The same for a document that carries what json_parse took, as a list carries its tasks' payloads.
 * It may nest a few levels deeper. */
struct json *json_parse_envelope(struct arena *arena, struct bytes document, unsigned tree_depth,
                                 GError **error);

/* The first member of that name. NULL if there is none, or if the value is NULL or no object. */
const struct json *json_member(const struct json *object, const char *name);

/* A string's text, or else a copy of the value as it was written. NULL for NULL and for null. */
const char *json_text(struct arena *arena, const struct json *value);

/* Whether a string has an escape for half a surrogate pair, which no UTF-8 can stand for. */
bool json_has_lone_surrogate(const struct json *string);

/* False unless the value is a number without fraction or exponent that fits. */
bool json_get_integer(const struct json *value, int64_t *integer);
