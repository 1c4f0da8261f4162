#include "model/table.h"

#include <xxhash.h>

bool table_key_of(const struct table *table, const void *row, struct key *key)
{
    *key = (struct key){ 0 };
    if (table->needs_key && !table->needs_key(row))
        return false;

    size_t part_count = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        if (table->columns[i].is_key) {
            g_assert(part_count < KEY_PARTS_MAX);
            key->parts[part_count++] = COLUMN_VALUE(const char *, row, &table->columns[i]);
        }
    }
    return part_count > 0;
}

bool key_equal(const struct key *one, const struct key *other)
{
    for (size_t i = 0; i < KEY_PARTS_MAX; i++)
        if (g_strcmp0(one->parts[i], other->parts[i]) != 0)
            return false;
    return true;
}

uint64_t key_hash(const struct table *table, const struct key *key, uint64_t seed)
{
    uint64_t hash = XXH3_64bits_withSeed(table->name, strlen(table->name), seed);
    for (size_t i = 0; i < KEY_PARTS_MAX && key->parts[i]; i++)
        hash = XXH3_64bits_withSeed(key->parts[i], strlen(key->parts[i]), hash);
    return hash;
}

void table_own_values(const struct table *table, void *row, struct arena *arena)
{
    for (size_t i = 0; i < table->column_count; i++) {
        const struct column *column = &table->columns[i];
        if (column->type == COLUMN_TEXT) {
            const char **text = &COLUMN_VALUE(const char *, row, column);
            *text = arena_text(arena, *text);
        } else if (column->type == COLUMN_BYTES) {
            struct bytes *bytes = &COLUMN_VALUE(struct bytes, row, column);
            bytes->data = arena_copy(arena, *bytes);
        }
    }
}

uint32_t table_changed_columns(const struct table *table, const void *before, const void *after)
{
    static const size_t sizes[] = {
        [COLUMN_INTEGER] = sizeof(int64_t),   [COLUMN_TIME] = sizeof(int64_t),
        [COLUMN_TEXT] = sizeof(const char *), [COLUMN_BYTES] = sizeof(struct bytes),
        [COLUMN_CHOICE] = sizeof(unsigned),
    };
    uint32_t changed = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        const struct column *column = &table->columns[i];
        if (memcmp((const char *)before + column->offset, (const char *)after + column->offset,
                   sizes[column->type]) != 0)
            changed |= UINT32_C(1) << i;
    }
    return changed;
}
