/* Reads a request's JSON into a struct, by a table of its fields. What is unknown, mistyped or out
 * of range is refused by name. */
#pragma once

#include "base/json_read.h"
#include "server/call.h"

/* The C type that each is stored as, and what `min` and `max` bound. */
enum field_type {
    FIELD_NAME,     /* const char *: plain text, compared byte for byte; its length */
    FIELD_TEXT,     /* const char *: any text, repaired and cut to `max` */
    FIELD_PROSE,    /* const char *: any text without NULs, exactly as it came; its length */
    FIELD_JSON,     /* const char *: any value, as it was written; its length */
    FIELD_BOOLEAN,  /* bool */
    FIELD_INTEGER,  /* int64_t */
    FIELD_DURATION, /* int64_t milliseconds */
    FIELD_TIME,     /* int64_t milliseconds */
    FIELD_ARRAY,    /* const struct json *; its count */
};

/* A table of these ends in an empty one. */
struct field {
    const char *name;
    enum field_type type;
    size_t offset;
    int64_t min;
    int64_t max;
    bool is_required;
};

/* On failure each of these leaves the refusal in the call's answer. */

/* The call's body, built `tree_depth` levels down. No body is an empty object. */
const struct json *fields_parse_body(struct call *call, unsigned tree_depth);

/* Where an object lies in the body, for messages: "complete[2]". NULL for the body itself. */
struct place {
    const char *array;
    size_t index;
};

/* A field that is absent or null keeps the value that `target` has. */
bool fields_read(struct call *call, const struct json *object, const struct field *fields,
                 void *target, const struct place *place);

/* For a body that is one object, with nothing below it to look into. */
bool fields_read_body(struct call *call, const struct field *fields, void *target);

/* For a route that takes no fields. */
bool fields_read_none(struct call *call);

/* The field's name with its place before it. */
const char *fields_path(struct call *call, const struct place *place, const char *name);

/* A field that lists names. */
struct name_list {
    const char *field;
    bool (*is_valid)(const char *name);
    const char *rule;
};

/* Gives the names with a space between them. The array's entries must have been built. */
bool fields_join_names(struct call *call, const struct name_list *list, const struct json *array,
                       const char **joined);
