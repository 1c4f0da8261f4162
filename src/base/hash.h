/* Hashing for a GHashTable whose keys are text that users choose. */
#pragma once

#include <glib.h>
#include <string.h>
#include <xxhash.h>

/* g_str_hash is linear, so names that differ in a few digits pile up on the same values. */
static inline guint hash_text(const void *text)
{
    return (guint)XXH3_64bits(text, strlen(text));
}
