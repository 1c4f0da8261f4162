#include "base/charset.h"

#include "base/error.h"

#include <errno.h>

enum {
    NAME_BYTES_MAX = 40,
    CHUNK_BYTES = 16 * KIB,
};

/* iconv lacks the most usual spelling of this one. */
static const char *iconv_name(const char *name)
{
    return g_ascii_strcasecmp(name, "Latin-1") == 0 ? "ISO-8859-1" : name;
}

/* iconv reads options after a slash, and takes an empty name for the locale's set. */
static bool is_well_formed(const char *name)
{
    size_t length = strspn(name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-_.:");
    return g_ascii_isalnum(*name) && name[length] == '\0' && length <= NAME_BYTES_MAX;
}

bool charset_check(const char *name, GError **error)
{
    static const char ascii[] = "<Az09+-> {\"[]\":=|}\r\n";
    g_autofree char *converted =
        is_well_formed(name) ? g_convert(ascii, -1, "UTF-8", iconv_name(name), NULL, NULL, NULL)
                             : NULL;
    if (converted && g_str_equal(converted, ascii))
        return true;
    return error_set(error,
                     "'%.*s' is no character set that extends ASCII, as UTF-8, GBK and Latin-1 do",
                     NAME_BYTES_MAX, name);
}

bool charset_is_utf8(const char *name)
{
    return !name || g_ascii_strcasecmp(name, "UTF-8") == 0 || g_ascii_strcasecmp(name, "UTF8") == 0;
}

/* Converts as much as fits a chunk. False if it stopped at a bad byte. Without `in`, it gives out a
 * letter that it held back in case an accent followed. */
static bool convert_chunk(GIConv converter, char **in, gsize *in_length, GString *out)
{
    char chunk[CHUNK_BYTES];
    char *end = chunk;
    gsize room = sizeof chunk;
    bool is_good = g_iconv(converter, in, in_length, &end, &room) != (gsize)-1 || errno == E2BIG;
    g_string_append_len(out, chunk, end - chunk);
    return is_good;
}

GString *charset_convert(struct bytes text, const char *name)
{
    GIConv converter = g_iconv_open("UTF-8", iconv_name(name));
    /* The name was good, so only a lack of memory or descriptors is left. ASCII still reads. */
    if (converter == (GIConv)-1)
        return g_string_new_len(text.data, (gssize)text.length);

    GString *out = g_string_sized_new(text.length);
    char *in = (char *)text.data;
    gsize in_length = text.length;
    while (in_length > 0) {
        /* Only the one byte is skipped, since the next may end the line. */
        if (!convert_chunk(converter, &in, &in_length, out) && in_length > 0) {
            g_string_append(out, "\uFFFD");
            in++;
            in_length--;
        }
    }
    convert_chunk(converter, NULL, NULL, out);
    g_iconv_close(converter);
    return out;
}
