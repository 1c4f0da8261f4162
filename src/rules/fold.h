/* The form in which characters are compared when case does not count. */
#pragma once

#include <glib.h>

static inline gunichar fold_character(gunichar character)
{
    if (character < 0x80)
        return character >= 'A' && character <= 'Z' ? character - 'A' + 'a' : character;
    /* By way of the capital, since two small letters can share one, as the Greek sigmas do. */
    return g_unichar_tolower(g_unichar_toupper(character));
}
