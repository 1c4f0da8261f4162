#include "base/arena.h"

#include <stdalign.h>
#include <stdint.h>

/* The sanitizer sees only whole blocks, unless it is told which parts are in use. */
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(address, size) ((void)0)
#endif

/* Blocks start small enough for malloc's per-thread cache, since most arenas hold one request. */
enum {
    BLOCK_BYTES_MIN = 1000,
    BLOCK_BYTES_MAX = 256 * 1024,
    ALIGNMENT = alignof(int64_t),
};

struct arena_block {
    struct arena_block *older;
    size_t size;
    alignas(ALIGNMENT) char data[];
};

static void free_blocks(struct arena_block *block)
{
    while (block) {
        struct arena_block *older = block->older;
        g_free(block);
        block = older;
    }
}

void arena_deinit(struct arena *arena)
{
    free_blocks(arena->blocks);
    *arena = (struct arena){ 0 };
}

void arena_reset(struct arena *arena)
{
    struct arena_block *kept = arena->blocks;
    if (!kept || kept->size > BLOCK_BYTES_MAX) {
        arena_deinit(arena);
        return;
    }
    free_blocks(g_steal_pointer(&kept->older));
    ASAN_POISON_MEMORY_REGION(kept->data, kept->size);
    *arena = (struct arena){ .blocks = kept };
}

static void add_block(struct arena *arena, size_t needed_bytes)
{
    size_t size = arena->blocks ? MIN(2 * arena->blocks->size, BLOCK_BYTES_MAX) : BLOCK_BYTES_MIN;
    size = MAX(size, needed_bytes);

    struct arena_block *block = g_malloc(sizeof *block + size);
    *block = (struct arena_block){ .older = arena->blocks, .size = size };
    ASAN_POISON_MEMORY_REGION(block->data, size);
    arena->blocks = block;
    arena->used_bytes = 0;
}

static void *take(struct arena *arena, size_t size)
{
    size_t padded_size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (!arena->blocks || arena->blocks->size - arena->used_bytes < padded_size)
        add_block(arena, padded_size);

    void *memory = arena->blocks->data + arena->used_bytes;
    arena->used_bytes += padded_size;
    arena->total_bytes += padded_size;
    ASAN_UNPOISON_MEMORY_REGION(memory, size);
    return memory;
}

void *arena_allocate(struct arena *arena, size_t size)
{
    return memset(take(arena, size), 0, size);
}

char *arena_copy(struct arena *arena, struct bytes bytes)
{
    char *copy = take(arena, bytes.length + 1);
    if (bytes.length > 0)
        memcpy(copy, bytes.data, bytes.length);
    copy[bytes.length] = '\0';
    return copy;
}

char *arena_text(struct arena *arena, const char *text)
{
    return text ? arena_copy(arena, bytes_of(text)) : NULL;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return arena_text(arena, text);
}
