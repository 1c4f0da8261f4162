/* The index from a key's hash to its row, for all tables of a SQLite store.
 *
 * It only gives candidates: two keys can share a hash, and an entry can outlast its row. The
 * caller checks each against the row itself. Every call belongs inside a transaction. */
#pragma once

#include "store/sqlite_connection.h"

struct key_index;

bool key_index_create(struct connection *connection, GError **error);

/* Keys are merged into the index on disk once `generation_size` changes have gathered. */
struct key_index *key_index_new(struct connection *connection, size_t generation_size);
void key_index_free(struct key_index *index);

/* Must come before the first use, and after every transaction that did not commit. */
bool key_index_load(struct key_index *index, GError **error);

/* Appends the candidates' row numbers, as int64_t. */
bool key_index_find(struct key_index *index, int64_t hash, GArray *numbers, GError **error);

void key_index_add(struct key_index *index, int64_t hash, int64_t number);
void key_index_remove(struct key_index *index, int64_t hash, int64_t number);

/* Writes this transaction's additions and removals, and does a share of the merging. */
bool key_index_save(struct key_index *index, GError **error);
