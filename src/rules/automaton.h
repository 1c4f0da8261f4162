/* Looks for many clues in one pass over a value, by Aho and Corasick's method. It never misses
 * one, but to stay small it may report one that is only nearly there. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct sought {
    const char *text; /* a clue's, and not empty */
    uint32_t number;
};

struct automaton *automaton_new(const struct sought *list, size_t count);
void automaton_free(struct automaton *automaton);

/* Adds to the bit set the number of each text that the UTF-8 value holds, in any case. */
void automaton_search(const struct automaton *automaton, const char *value, uint64_t *found);
