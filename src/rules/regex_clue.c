/* This reads only the plainest part of PCRE2's syntax, and gives up on the rest: a clue that is
 * missed costs time, but a wrong one would hide an event from its rule. */
#include "rules/regex_clue.h"

#include <stdbool.h>

enum atom {
    ATOM_UNKNOWN = -1,
    ATOM_OTHER = 0, /* understood, and no one character; any other value is that character */
};

static int take_escape(const char **pattern)
{
    char escaped = *(*pattern)++;
    if (g_ascii_ispunct(escaped) || escaped == ' ')
        return escaped;
    return escaped && strchr("AbBdDhnrsStwWzZ", escaped) ? ATOM_OTHER : ATOM_UNKNOWN;
}

static int take_class(const char **pattern)
{
    *pattern += **pattern == '^';
    *pattern += **pattern == ']';
    for (char next; (next = *(*pattern)++) != ']';)
        if (!next || next == '[' || (next == '\\' && take_escape(pattern) == ATOM_UNKNOWN))
            return ATOM_UNKNOWN;
    return ATOM_OTHER;
}

static int take_atom(const char **pattern);

static int take_group(const char **pattern)
{
    if (g_str_has_prefix(*pattern, "?i)")) {
        *pattern += strlen("?i)");
        return ATOM_OTHER;
    }
    if (g_str_has_prefix(*pattern, "?:"))
        *pattern += strlen("?:");
    else if (**pattern == '?' || **pattern == '*')
        return ATOM_UNKNOWN;

    while (**pattern != ')') {
        if (**pattern == '|')
            (*pattern)++;
        else if (take_atom(pattern) == ATOM_UNKNOWN)
            return ATOM_UNKNOWN;
    }
    (*pattern)++;
    return ATOM_OTHER;
}

static int take_count(const char **pattern)
{
    *pattern += strspn(*pattern, G_CSET_DIGITS ",");
    return *(*pattern)++ == '}' ? ATOM_OTHER : ATOM_UNKNOWN;
}

static int take_atom(const char **pattern)
{
    char first = *(*pattern)++;
    switch (first) {
    case '\0':
    case '|':
        return ATOM_UNKNOWN;
    case '\\':
        return take_escape(pattern);
    case '[':
        return take_class(pattern);
    case '(':
        return take_group(pattern);
    case '{':
        return take_count(pattern);
    default:
        return g_ascii_isprint(first) && !strchr(".^$?*+", first) ? first : ATOM_OTHER;
    }
}

const char *regex_clue(struct arena *arena, const char *pattern)
{
    g_autoptr(GString) longest = g_string_new(NULL);
    g_autoptr(GString) run = g_string_new(NULL);
    while (*pattern) {
        int atom = take_atom(&pattern);
        if (atom == ATOM_UNKNOWN)
            return "";

        bool is_repeated = *pattern && strchr("?*+{", *pattern);
        if (atom == ATOM_OTHER || is_repeated)
            g_string_truncate(run, 0);
        else if (g_string_append_c(run, (char)atom)->len > longest->len)
            g_string_assign(longest, run->str);
    }
    return arena_text(arena, longest->str);
}
