/* Reads a YAML document into a tree in which every value knows its line.
 *
 * Aliases and merge keys are resolved, so a value can appear in several places, but never within
 * itself. Scalars stay text: only the caller knows whether `no` or `010` is meant as a word. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>

#define YAML_TEXT_BYTES_MAX (4 * MIB)
#define YAML_TREE_BYTES_MAX (64 * MIB) /* as if each alias were a copy */

enum {
    YAML_DEPTH_MAX = 32
};

enum yaml_type {
    YAML_NULL,
    YAML_SCALAR,
    YAML_LIST,
    YAML_MAPPING,
};

struct yaml_entry {
    const char *key; /* unique in its mapping; NULL in a list */
    size_t line;     /* of the key, or of the list's element */
    const struct yaml *value;
};

struct yaml {
    enum yaml_type type;
    size_t line;      /* from 1 */
    const char *text; /* of a scalar, or a null as it was written; UTF-8 without NULs */
    bool is_plain;    /* whether a scalar has neither quotes nor a tag */
    const struct yaml_entry *entries;
    size_t count;
};

/* The tree lives in `arena`; a text without a document gives a YAML_NULL. NULL, with *error set to
 * "path:line: cause", if the text is not one YAML document or is past a limit. */
const struct yaml *yaml_parse(struct arena *arena, struct bytes text, const char *path,
                              GError **error);

/* The same for any number of documents. The caller owns the list of their roots. */
GPtrArray *yaml_parse_all(struct arena *arena, struct bytes text, const char *path, GError **error);

/* The mapping's entry with that key, or NULL. */
const struct yaml_entry *yaml_find(const struct yaml *mapping, const char *key);

/* The text if a message may repeat it, or else "...". One missing space turns a URL or a
 * credential into a key, so this goes by what the text looks like and not by where it stands. */
const char *yaml_quotable(const char *text);
