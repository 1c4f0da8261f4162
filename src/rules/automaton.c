/* A state stands for the longest start of a sought text that the value read so far ends in. Each
 * has a row with the next state for every symbol, so a character costs one look-up. Two things keep
 * the rows few and short: rare characters share symbols, and only a text's end is sought. */
#include "rules/automaton.h"

#include "rules/bit_set.h"
#include "rules/clue.h"
#include "rules/fold.h"

enum {
    ASCII_COUNT = 0x80,
    SYMBOL_COUNT = 63, /* so that a state takes 256 bytes */

    /* The more texts there are, the less of each is sought. */
    STATES_USUAL_MAX = 100000,
    TEXT_SYMBOLS_MIN = 4,
    TEXT_SYMBOLS_MAX = 32,
};

/* States and findings are named by their indexes. State 0 is the root, and finding 0 is none. */
struct state {
    uint32_t next[SYMBOL_COUNT];
    uint32_t finding;
};

struct finding {
    uint32_t number;
    uint32_t next;
};

struct automaton {
    GArray *states;
    GArray *findings;
    uint8_t ascii_symbols[ASCII_COUNT];
    bool starts_nothing[UINT8_MAX + 1]; /* by byte; false for NUL and beyond ASCII */
};

static struct state *state_at(const struct automaton *automaton, uint32_t index)
{
    return &g_array_index(automaton->states, struct state, index);
}

static struct finding *finding_at(const struct automaton *automaton, uint32_t index)
{
    return &g_array_index(automaton->findings, struct finding, index);
}

static uint8_t symbol_of(gunichar character)
{
    static const char common[] = G_CSET_a_2_z G_CSET_DIGITS " ./\\-:\x02\x03";
    const size_t common_count = sizeof common - 1;

    character = fold_character(character);
    const char *place =
        character < ASCII_COUNT ? memchr(common, (int)character, common_count) : NULL;
    return (uint8_t)(place ? (size_t)(place - common)
                           : common_count + character % (SYMBOL_COUNT - common_count));
}

static inline uint8_t take_symbol(const struct automaton *automaton, const char **text)
{
    unsigned char byte = (unsigned char)**text;
    if (byte < ASCII_COUNT) {
        (*text)++;
        return automaton->ascii_symbols[byte];
    }
    gunichar character = g_utf8_get_char(*text);
    *text = g_utf8_next_char(*text);
    return symbol_of(character);
}

static void add_text(struct automaton *automaton, const struct sought *sought, glong symbols_max)
{
    glong excess = g_utf8_strlen(sought->text, -1) - symbols_max;
    uint32_t index = 0;
    for (const char *text = g_utf8_offset_to_pointer(sought->text, MAX(excess, 0)); *text;) {
        uint8_t symbol = take_symbol(automaton, &text);
        if (state_at(automaton, index)->next[symbol] == 0) {
            state_at(automaton, index)->next[symbol] = automaton->states->len;
            g_array_set_size(automaton->states, automaton->states->len + 1);
        }
        index = state_at(automaton, index)->next[symbol];
    }
    struct finding finding = { sought->number, state_at(automaton, index)->finding };
    state_at(automaton, index)->finding = automaton->findings->len;
    g_array_append_val(automaton->findings, finding);
}

/* A state, and that of its longest proper suffix. */
struct suffix_link {
    uint32_t state;
    uint32_t suffix;
};

static void inherit_findings(const struct automaton *automaton, struct suffix_link link)
{
    uint32_t *end = &state_at(automaton, link.state)->finding;
    while (*end != 0)
        end = &finding_at(automaton, *end)->next;
    *end = state_at(automaton, link.suffix)->finding;
}

/* Shorter states go first, so a suffix's row is complete by the time that it is copied from. */
static void complete_rows(const struct automaton *automaton)
{
    g_autofree struct suffix_link *queue = g_new0(struct suffix_link, automaton->states->len);
    size_t length = 1;
    for (size_t i = 0; i < length; i++) {
        struct state *state = state_at(automaton, queue[i].state);
        for (size_t symbol = 0; symbol < SYMBOL_COUNT; symbol++) {
            uint32_t fallback = i > 0 ? state_at(automaton, queue[i].suffix)->next[symbol] : 0;
            if (state->next[symbol] == 0)
                state->next[symbol] = fallback;
            else
                queue[length++] = (struct suffix_link){ state->next[symbol], fallback };
        }
        if (i > 0)
            inherit_findings(automaton, queue[i]);
    }
}

struct automaton *automaton_new(const struct sought *list, size_t count)
{
    struct automaton *automaton = g_new0(struct automaton, 1);
    automaton->states = g_array_set_size(g_array_new(false, true, sizeof(struct state)), 1);
    automaton->findings = g_array_set_size(g_array_new(false, true, sizeof(struct finding)), 1);
    for (gunichar character = 0; character < ASCII_COUNT; character++)
        automaton->ascii_symbols[character] = symbol_of(character);

    glong share = STATES_USUAL_MAX / (glong)(count + 1);
    for (size_t i = 0; i < count; i++)
        add_text(automaton, &list[i], CLAMP(share, TEXT_SYMBOLS_MIN, TEXT_SYMBOLS_MAX));
    complete_rows(automaton);
    for (size_t byte = 1; byte < ASCII_COUNT; byte++)
        automaton->starts_nothing[byte] =
            !state_at(automaton, 0)->next[automaton->ascii_symbols[byte]];
    return automaton;
}

void automaton_free(struct automaton *automaton)
{
    g_array_unref(automaton->states);
    g_array_unref(automaton->findings);
    g_free(automaton);
}

/* `states` is the automaton's own, looked up once for the whole value. */
static inline uint32_t advance(const struct automaton *automaton, const struct state *states,
                               uint32_t index, uint8_t symbol, uint64_t *found)
{
    index = states[index].next[symbol];
    for (uint32_t i = states[index].finding; i != 0; i = finding_at(automaton, i)->next)
        bit_set_add(found, finding_at(automaton, i)->number);
    return index;
}

void automaton_search(const struct automaton *automaton, const char *value, uint64_t *found)
{
    const struct state *states = state_at(automaton, 0);
    uint32_t index = advance(automaton, states, 0, automaton->ascii_symbols[CLUE_START], found);
    for (;;) {
        /* Each look-up must wait for the one before, but these need not. */
        while (index == 0 && automaton->starts_nothing[(unsigned char)*value])
            value++;
        if (!*value)
            break;
        index = advance(automaton, states, index, take_symbol(automaton, &value), found);
    }
    advance(automaton, states, index, automaton->ascii_symbols[CLUE_END], found);
}
