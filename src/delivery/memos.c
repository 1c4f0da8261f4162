#include "delivery/memos.h"

#include <glib.h>

enum {
    MEMOS_MAX = 10000
};

struct memos {
    GHashTable *sets; /* by id */
};

struct memos *memos_new(void)
{
    struct memos *memos = g_new(struct memos, 1);
    memos->sets =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_hash_table_unref);
    return memos;
}

void memos_free(struct memos *memos)
{
    g_hash_table_unref(memos->sets);
    g_free(memos);
}

void memos_add(struct memos *memos, const char *id, const char *word)
{
    GHashTable *words = g_hash_table_lookup(memos->sets, id);
    if (!words) {
        /* Most of so many are those of deliveries that were given up. */
        if (g_hash_table_size(memos->sets) >= MEMOS_MAX)
            g_hash_table_remove_all(memos->sets);
        words = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        g_hash_table_insert(memos->sets, g_strdup(id), words);
    }
    g_hash_table_add(words, g_strdup(word));
}

bool memos_have(const struct memos *memos, const char *id, const char *word)
{
    GHashTable *words = g_hash_table_lookup(memos->sets, id);
    return words && g_hash_table_contains(words, word);
}

void memos_forget(struct memos *memos, const char *id)
{
    g_hash_table_remove(memos->sets, id);
}
