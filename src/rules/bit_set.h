/* A set of small numbers, as one bit for each in an array of words. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    BIT_SET_WORD_BITS = 64
};

/* Of a set that can hold the numbers below `end`. */
static inline size_t bit_set_word_count(size_t end)
{
    return end / BIT_SET_WORD_BITS + 1;
}

static inline void bit_set_add(uint64_t *set, size_t number)
{
    set[number / BIT_SET_WORD_BITS] |= UINT64_C(1) << (number % BIT_SET_WORD_BITS);
}
