/* Keeps the start of what an endpoint says, as it is. */
#pragma once

#include "base/bytes.h"

#include <glib.h>

struct capture {
    GString *text; /* NULL to keep nothing */
    size_t bytes_max;
};

static inline void capture_add(const struct capture *capture, struct bytes bytes)
{
    if (capture->text)
        g_string_append_len(capture->text, bytes.data,
                            (gssize)MIN(bytes.length, capture->bytes_max - capture->text->len));
}
