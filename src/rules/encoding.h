/* What a rule's value looks like inside a field that holds base64. */
#pragma once

#include "base/arena.h"

enum {
    ENCODING_SHIFT_COUNT = 3 /* base64 takes this many bytes at a time */
};

/* The text in one of iconv's UTF-16 forms, or as it is for a NULL `charset`. */
struct bytes encoding_convert(struct arena *arena, const char *text, const char *charset);

const char *encoding_base64(struct arena *arena, struct bytes bytes);

/* The characters that depend on these bytes alone, when they follow `shift` others. */
const char *encoding_base64_inside(struct arena *arena, struct bytes bytes, size_t shift);
