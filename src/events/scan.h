/* Steps for reading a line from left to right. Each moves *text past what it has read, or returns
 * false and leaves *text alone, so that a format can be written as a chain of && and ||. */
#pragma once

#include "base/bytes.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    SCAN_DIGITS_MAX = 18 /* any such number fits an int64_t */
};

static inline bool scan_literal(const char **text, const char *literal)
{
    const char *rest = *text;
    while (*literal)
        if (*rest++ != *literal++)
            return false;
    *text = rest;
    return true;
}

static inline bool scan_spaces(const char **text)
{
    const char *start = *text;
    while (**text == ' ' || **text == '\t')
        (*text)++;
    return *text > start;
}

/* Reads as many digits as there are, up to `digits_max`. */
static inline bool scan_number(const char **text, int digits_min, int digits_max, int64_t *number)
{
    int64_t value = 0;
    int count = 0;
    for (; count < digits_max && g_ascii_isdigit((*text)[count]); count++)
        value = value * 10 + ((*text)[count] - '0');
    if (count < digits_min)
        return false;
    *text += count;
    *number = value;
    return true;
}

/* Whether the whole text is a number of at most `max`. */
static inline bool scan_is_count(const char *text, int64_t max, int64_t *count)
{
    return scan_number(&text, 1, SCAN_DIGITS_MAX, count) && *text == '\0' && *count <= max;
}

/* Reads spaces, or finds the end. */
static inline bool scan_word_end(const char **text)
{
    return scan_spaces(text) || **text == '\0';
}

/* Reads at least one byte of `accepted`. */
static inline bool scan_run(const char **text, const char *accepted, struct bytes *word)
{
    *word = (struct bytes){ *text, strspn(*text, accepted) };
    *text += word->length;
    return word->length > 0;
}

/* Reads at least one byte, up to any of `stops` or the end. */
static inline bool scan_until(const char **text, const char *stops, struct bytes *word)
{
    *word = (struct bytes){ *text, strcspn(*text, stops) };
    *text += word->length;
    return word->length > 0;
}
