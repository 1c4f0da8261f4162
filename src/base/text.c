#include "base/text.h"

bool text_is_plain(struct bytes bytes)
{
    for (size_t i = 0; i < bytes.length; i++)
        if (g_ascii_iscntrl(bytes.data[i]))
            return false;
    return g_utf8_validate_len(bytes.data, bytes.length, NULL);
}

static char *copy_cut(struct arena *arena, struct bytes valid, size_t bytes_max)
{
    if (valid.length > bytes_max) {
        const char *cut = g_utf8_find_prev_char(valid.data, valid.data + bytes_max + 1);
        valid.length = (size_t)(cut - valid.data);
    }
    return arena_copy(arena, valid);
}

char *text_repair(struct arena *arena, struct bytes bytes, size_t bytes_max)
{
    if (g_utf8_validate_len(bytes.data, bytes.length, NULL))
        return copy_cut(arena, bytes, bytes_max);

    g_autofree char *valid = g_utf8_make_valid(bytes.data, (gssize)bytes.length);
    return copy_cut(arena, bytes_of(valid), bytes_max);
}

struct bytes text_skip_byte_order_mark(struct bytes bytes)
{
    static const char mark[] = { '\xEF', '\xBB', '\xBF' };
    if (bytes.length < sizeof mark || memcmp(bytes.data, mark, sizeof mark) != 0)
        return bytes;
    return (struct bytes){ bytes.data + sizeof mark, bytes.length - sizeof mark };
}

bool text_choose(const char *word, const char *const *names, unsigned *index)
{
    for (*index = 0; names[*index]; ++*index)
        if (g_ascii_strcasecmp(word, names[*index]) == 0)
            return true;
    return false;
}
