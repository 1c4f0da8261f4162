/* Memory for things that die together: a request, a batch, a configuration. */
#pragma once

#include "base/bytes.h"

#include <glib.h>

/* A zeroed arena is empty and ready for use. */
struct arena {
    struct arena_block *blocks; /* newest first */
    size_t used_bytes;          /* of the newest block */
    size_t total_bytes;         /* taken from all blocks */
};

/* Frees everything, and leaves the arena ready for use. */
void arena_deinit(struct arena *arena);

/* Ends every allocation but keeps one block, so that steady reuse never calls malloc. */
void arena_reset(struct arena *arena);

/* Zeroed, and aligned for integers and pointers. */
void *arena_allocate(struct arena *arena, size_t size);
#define ARENA_NEW(arena, type, count) ((type *)arena_allocate((arena), sizeof(type) * (count)))

/* A copy with a NUL after it. */
char *arena_copy(struct arena *arena, struct bytes bytes);

/* The same, with its length. */
static inline struct bytes arena_bytes(struct arena *arena, struct bytes bytes)
{
    return (struct bytes){ arena_copy(arena, bytes), bytes.length };
}

/* A copy of `text`, or NULL for NULL. */
char *arena_text(struct arena *arena, const char *text);

char *arena_printf(struct arena *arena, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* For a local arena: `SCOPED_ARENA(scratch);` is freed when its block is left. */
#define SCOPED_ARENA(name) __attribute__((cleanup(arena_deinit))) struct arena name = { 0 }
