/* A compact encoding for lists of integers and strings. It is stored, so it must not change.
 *
 * An integer is a little-endian base-128 varint. Bytes are their length, then themselves. Text
 * is bytes that end in a NUL, so it can be used where it lies. */
#pragma once

#include "base/bytes.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

void pack_integer(GString *out, int64_t value);
void pack_bytes(GString *out, struct bytes bytes);
void pack_text(GString *out, const char *text);

/* For text that may be NULL, but is never empty. */
void pack_optional_text(GString *out, const char *text);

static inline struct bytes pack_result(const GString *out)
{
    return (struct bytes){ out->str, out->len };
}

/* Once the input proves malformed, it is at its end and every read gives zero or nothing. So a
 * reader may take a whole record, and check `is_broken` once. */
struct unpack {
    struct bytes rest;
    bool is_broken;
};

int64_t unpack_integer(struct unpack *in);

/* The results point into the input. */
struct bytes unpack_bytes(struct unpack *in);
const char *unpack_text(struct unpack *in);
const char *unpack_optional_text(struct unpack *in);

/* Marks the input as malformed unless the reader's own `condition` on it holds. */
void unpack_require(struct unpack *in, bool condition);
