#include "delivery/defang.h"

#include <stdbool.h>
#include <string.h>

static const char ellipsis[] = "…";

/* An invisible character could turn the line around, or hide a link from the checks below. The
 * caller frees the result. */
static char *flatten(const char *text)
{
    GString *line = g_string_new(NULL);
    for (; *text; text = g_utf8_next_char(text)) {
        gunichar character = g_utf8_get_char(text);
        if (g_unichar_isspace(character) || g_unichar_iscntrl(character))
            g_string_append_c(line, ' ');
        else if (g_unichar_type(character) != G_UNICODE_FORMAT)
            g_string_append_unichar(line, character);
    }
    return g_strstrip(g_string_free(line, false));
}

/* Chinese and Japanese have no blank after a full stop. */
static bool starts_with_domain_letter(const char *text)
{
    gunichar character = g_utf8_get_char(text);
    return g_unichar_isalpha(character) && !g_unichar_iswide(character);
}

/* Programs link a bare example.com too. The digits of an IP address are left fit to be copied. */
static const char *break_up(const char *line, const char *place)
{
    bool follows_text = place > line && place[-1] != ' ';
    switch (*place) {
    case '@':
        return "[@]";
    case ':':
        return g_str_has_prefix(place, "://") ? "[:]" : NULL;
    case '.':
        return follows_text && starts_with_domain_letter(place + 1) ? "[.]" : NULL;
    case '(':
        return follows_text && strchr("]@", place[-1]) ? " (" : NULL; /* as in [label](target) */
    default:
        return NULL;
    }
}

static void append(GString *out, const char *text, size_t bytes_max, markup_escape *escape,
                   bool breaks_up)
{
    g_autofree char *line = flatten(text);
    size_t end_max = out->len + bytes_max;
    size_t cut = out->len; /* the last place that leaves room for the ellipsis */
    for (const char *next = line; *next && out->len <= end_max; next = g_utf8_next_char(next)) {
        gunichar character = g_utf8_get_char(next);
        const char *replacement = breaks_up ? break_up(line, next) : NULL;
        if (!replacement && escape)
            replacement = escape(character);

        if (replacement)
            g_string_append(out, replacement);
        else
            g_string_append_unichar(out, character);
        if (out->len + strlen(ellipsis) <= end_max)
            cut = out->len;
    }
    if (out->len > end_max)
        g_string_append(g_string_truncate(out, cut), ellipsis);
}

void defang_append_line(GString *out, const char *text, size_t bytes_max, markup_escape *escape)
{
    append(out, text, bytes_max, escape, false);
}

void defang_append(GString *out, const char *text, size_t bytes_max, markup_escape *escape)
{
    append(out, text, bytes_max, escape, true);
}
