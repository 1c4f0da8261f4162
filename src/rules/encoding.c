#include "rules/encoding.h"

#include <limits.h>

enum {
    BASE64_CHARACTER_BITS = 6
};

struct bytes encoding_convert(struct arena *arena, const char *text, const char *charset)
{
    if (!charset)
        return bytes_of(text);

    gsize length = 0;
    g_autofree char *converted = g_convert(text, -1, charset, "UTF-8", NULL, &length, NULL);
    g_assert(converted);
    return arena_bytes(arena, (struct bytes){ converted, length });
}

const char *encoding_base64(struct arena *arena, struct bytes bytes)
{
    g_autofree char *encoded = g_base64_encode((const guchar *)bytes.data, bytes.length);
    return arena_text(arena, encoded);
}

const char *encoding_base64_inside(struct arena *arena, struct bytes bytes, size_t shift)
{
    g_autofree guchar *shifted = g_malloc0(shift + bytes.length + 1);
    memcpy(shifted + shift, bytes.data, bytes.length);
    g_autofree char *encoded = g_base64_encode(shifted, shift + bytes.length);

    size_t start = (shift * CHAR_BIT + BASE64_CHARACTER_BITS - 1) / BASE64_CHARACTER_BITS;
    size_t end = (shift + bytes.length) * CHAR_BIT / BASE64_CHARACTER_BITS;
    return arena_copy(arena, (struct bytes){ encoded + start, MAX(start, end) - start });
}
