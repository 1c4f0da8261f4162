#include "rules/wildcard.h"

#include "rules/clue.h"
#include "rules/fold.h"

/* A symbol is a character, or one of these, which no character is. */
enum {
    SYMBOL_END = 0,
    SYMBOL_ANY_ONE = 0x110000,
    SYMBOL_ANY_RUN,
    SYMBOL_ANY_DASH,
};

struct wildcard {
    bool is_cased;
    gunichar symbols[];
};

/* Moves past a character, and gives the form in which it is compared. */
static inline gunichar take_character(const char **text, bool is_cased)
{
    gunichar character = (unsigned char)**text;
    if (character < 0x80) {
        (*text)++;
    } else {
        character = g_utf8_get_char(*text);
        *text = g_utf8_next_char(*text);
    }
    return is_cased ? character : fold_character(character);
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

static bool is_character(gunichar symbol)
{
    return symbol != SYMBOL_END && symbol < SYMBOL_ANY_ONE;
}

static bool is_in_word(gunichar symbol)
{
    return is_character(symbol) && (symbol == '_' || g_unichar_isalnum(symbol));
}

static bool is_dash(gunichar character)
{
    const gunichar en_dash = 0x2013;
    const gunichar horizontal_bar = 0x2015;
    return character == '-' || character == '/' ||
           (character >= en_dash && character <= horizontal_bar);
}

/* Only before a word and not inside one, so "a-b" and "and/or" stay as they are. */
static void loosen_dashes(gunichar *symbols)
{
    for (size_t i = 0; symbols[i] != SYMBOL_END; i++)
        if (is_dash(symbols[i]) && is_in_word(symbols[i + 1]) &&
            (i == 0 || !is_in_word(symbols[i - 1])))
            symbols[i] = SYMBOL_ANY_DASH;
}

const struct wildcard *wildcard_new(struct arena *arena, const char *pattern,
                                    struct wildcard_options options)
{
    size_t symbols_max = strlen(pattern) + sizeof "**";
    struct wildcard *wildcard =
        arena_allocate(arena, sizeof *wildcard + symbols_max * sizeof(gunichar));
    wildcard->is_cased = options.is_cased;

    gunichar *symbol = wildcard->symbols;
    if (options.is_open_at_start)
        *symbol++ = SYMBOL_ANY_RUN;
    while (*pattern)
        *symbol++ = take_symbol(&pattern, options.is_cased);
    if (options.is_open_at_end)
        *symbol++ = SYMBOL_ANY_RUN;
    *symbol = SYMBOL_END;

    if (options.takes_any_dash)
        loosen_dashes(wildcard->symbols);
    return wildcard;
}

const char *wildcard_literal(struct arena *arena, const char *pattern)
{
    char *literal = arena_allocate(arena, strlen(pattern) + 1);
    for (char *end = literal; *pattern;) {
        gunichar symbol = take_symbol(&pattern, true);
        if (!is_character(symbol))
            return NULL;
        end += g_unichar_to_utf8(symbol, end);
    }
    return literal;
}

const char *wildcard_clue(struct arena *arena, const struct wildcard *wildcard)
{
    g_autoptr(GString) longest = g_string_new(NULL);
    g_autoptr(GString) run = g_string_append_c(g_string_new(NULL), CLUE_START);
    for (const gunichar *symbol = wildcard->symbols;; symbol++) {
        if (is_character(*symbol)) {
            g_string_append_unichar(run, *symbol);
            continue;
        }
        if (*symbol == SYMBOL_END)
            g_string_append_c(run, CLUE_END);
        if (run->len > longest->len)
            g_string_assign(longest, run->str);
        if (*symbol == SYMBOL_END)
            return arena_text(arena, longest->str);
        g_string_truncate(run, 0);
    }
}

static inline bool stands_for(gunichar symbol, gunichar character)
{
    return symbol == character || symbol == SYMBOL_ANY_ONE ||
           (symbol == SYMBOL_ANY_DASH && is_dash(character));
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
        if (!stands_for(*symbol, take_character(&rest, is_cased)))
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
