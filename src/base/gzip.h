/* Inflates gzip. Several members in a row are one text, as for zcat. */
#pragma once

#include "base/bytes.h"

#include <glib.h>
#include <stdbool.h>

/* Appends to `out`, and stops early once that is longer than `length_max`. False, with *error set,
 * if the data is damaged or cut short before that. */
bool gzip_inflate(struct bytes in, GString *out, size_t length_max, GError **error);
