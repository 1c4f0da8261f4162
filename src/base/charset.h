/* Text in other character sets than UTF-8, such as GBK and Latin-1. */
#pragma once

#include "base/bytes.h"

#include <glib.h>
#include <stdbool.h>

/* False, with *error set, unless the system knows the name and the set writes ASCII as ASCII does.
 * In any other, such as UTF-16, a line's end could not be found before the text is converted. */
bool charset_check(const char *name, GError **error);

/* True for NULL too. */
bool charset_is_utf8(const char *name);

/* The text as UTF-8, with U+FFFD for each byte that the set lacks. The name has passed
 * charset_check. The caller owns the result. Any thread may call this. */
GString *charset_convert(struct bytes text, const char *name);
