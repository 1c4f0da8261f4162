#include "rules/wildcard.h"

#include <glib.h>
#include <string.h>

/* A symbol is a character, or one of these, which no character is. */
enum {
    SYMBOL_END = 0,
    SYMBOL_ANY_ONE = 0x110000,
    SYMBOL_ANY_RUN,
};

struct wildcard {
    bool is_cased;
    gunichar symbols[];
};

static gunichar take_wide_character(const char **text, bool is_cased)
{
    gunichar character = g_utf8_get_char(*text);
    *text = g_utf8_next_char(*text);
    /* By way of the capital, since two small letters can share one, as the Greek sigmas do. */
    return is_cased ? character : g_unichar_tolower(g_unichar_toupper(character));
}

/* Moves past a character, and gives the form in which it is compared. */
static inline gunichar take_character(const char **text, bool is_cased)
{
    gunichar byte = (unsigned char)**text;
    if (byte >= 0x80)
        return take_wide_character(text, is_cased);
    (*text)++;
    return !is_cased && byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte;
}

static gunichar take_symbol(const char **pattern, bool is_cased)
{
    gunichar character = take_character(pattern, is_cased);
    if (character == '*')
        return SYMBOL_ANY_RUN;
    if (character == '?')
        return SYMBOL_ANY_ONE;
    if (character == '\\' && **pattern && strchr("*?\\", **pattern))
        return take_character(pattern, is_cased);
    return character;
}

struct wildcard *wildcard_new(const char *pattern, struct wildcard_options options)
{
    size_t symbols_max = strlen(pattern) + sizeof "**";
    struct wildcard *wildcard = g_malloc(sizeof *wildcard + symbols_max * sizeof(gunichar));
    wildcard->is_cased = options.is_cased;

    gunichar *symbol = wildcard->symbols;
    if (options.is_open_at_start)
        *symbol++ = SYMBOL_ANY_RUN;
    while (*pattern)
        *symbol++ = take_symbol(&pattern, options.is_cased);
    if (options.is_open_at_end)
        *symbol++ = SYMBOL_ANY_RUN;
    *symbol = SYMBOL_END;
    return wildcard;
}

/* If the text starts with the piece, which reaches to the next `*` or the pattern's end, moves
 * past both. */
static inline bool take_piece(const gunichar **piece, const char **text, bool is_cased)
{
    const gunichar *symbol = *piece;
    const char *rest = *text;
    for (; *symbol != SYMBOL_ANY_RUN && *symbol != SYMBOL_END; symbol++) {
        if (*rest == '\0')
            return false;
        if (take_character(&rest, is_cased) != *symbol && *symbol != SYMBOL_ANY_ONE)
            return false;
    }
    if (*symbol == SYMBOL_END && *rest != '\0')
        return false;
    *piece = symbol;
    *text = rest;
    return true;
}

/* The earliest place for a piece leaves the most text to the pieces after it. So no choice is ever
 * taken back, which is what makes a recursive matcher exponential. */
bool wildcard_matches(const struct wildcard *wildcard, const char *text)
{
    const gunichar *piece = wildcard->symbols;
    if (!take_piece(&piece, &text, wildcard->is_cased))
        return false;

    while (*piece == SYMBOL_ANY_RUN) {
        if (*++piece == SYMBOL_END)
            return true;
        while (!take_piece(&piece, &text, wildcard->is_cased)) {
            if (*text == '\0')
                return false;
            take_character(&text, true);
        }
    }
    return true;
}
