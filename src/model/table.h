/* Tables, described once and as data. Rules work on the structs; a store makes its SQL from the
 * descriptions. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>

/* The first member of every row's struct. */
struct row {
    int64_t number; /* the primary key; later rows of a shard have larger ones */
    int64_t shard;
    int64_t expires_ms; /* when retention deletes the row; 0 while it is live */
};

enum column_type {
    COLUMN_INTEGER, /* int64_t */
    COLUMN_TIME,    /* int64_t milliseconds; 0 is stored as NULL */
    COLUMN_TEXT,    /* const char *, UTF-8 or NULL */
    COLUMN_BYTES,   /* struct bytes */
    COLUMN_CHOICE,  /* an enum, stored by name */
};

struct column {
    const char *name;
    enum column_type type;
    size_t offset;
    bool is_key;                /* text that never changes, and is never NULL */
    const char *const *choices; /* for COLUMN_CHOICE: the names, then NULL */
};

/* Every list of columns starts with these. */
#define ROW_COLUMNS                                                 \
    { "number", COLUMN_INTEGER, offsetof(struct row, number) },     \
        { "shard", COLUMN_INTEGER, offsetof(struct row, shard) },   \
    {                                                               \
        "expires_ms", COLUMN_TIME, offsetof(struct row, expires_ms) \
    }

/* A column that is named after its member. */
#define COLUMN(row_type, member, column_type, ...)                    \
    {                                                                 \
#member, column_type, offsetof(row_type, member), __VA_ARGS__ \
    }

enum {
    TABLE_COLUMNS_MAX = 32,
    KEY_PARTS_MAX = 3,
};

struct batch;

struct table {
    const char *name;
    size_t row_size;
    const struct column *columns;
    size_t column_count;

    bool is_loaded; /* its live rows are read when their shard is claimed */
    bool expires;

    /* Deletes an expired row, where more must go with it. The command is a struct expiry. */
    const struct command_type *expiry;

    /* While this holds, `expiry` gets the oldest rows, whether their time is up or not. */
    bool (*is_overfull)(const struct batch *batch);

    /* Whether this row must be found by its key, where only some must. */
    bool (*needs_key)(const void *row);
};

#define TABLE_SHAPE(row_type, column_array)                  \
    .row_size = sizeof(row_type), .columns = (column_array), \
    .column_count = G_N_ELEMENTS(column_array)

/* The values of a table's key columns, in their order. The parts left over are NULL. */
struct key {
    const char *parts[KEY_PARTS_MAX];
};

/* False if the row is not found by a key. The key borrows from the row. */
bool table_key_of(const struct table *table, const void *row, struct key *key);

bool key_equal(const struct key *one, const struct key *other);
uint64_t key_hash(const struct table *table, const struct key *key, uint64_t seed);

/* Replaces the row's text and bytes with copies in the arena. */
void table_own_values(const struct table *table, void *row, struct arena *arena);

/* A bit for each column that was assigned another value. Text is compared by address. */
uint32_t table_changed_columns(const struct table *table, const void *before, const void *after);

/* The member of `row` that the column describes, as an lvalue of `type`. */
#define COLUMN_VALUE(type, row, column) (*(type *)(void *)((char *)(row) + (column)->offset))
