#include "situations.h"

#include <glib.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/mman.h>

extern const char *names[] __asm__("__start_situations");
extern const char *names_end[] __asm__("__stop_situations");

static atomic_long *counts;

static size_t count_names(void)
{
    return ((uintptr_t)names_end - (uintptr_t)names) / sizeof *names;
}

void situations_init(void)
{
    counts = mmap(NULL, count_names() * sizeof *counts, PROT_READ | PROT_WRITE,
                  MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    g_assert_true(counts != MAP_FAILED);
}

void situations_count(const char **situation)
{
    atomic_fetch_add(&counts[situation - names], 1);
}

static int compare_names(const void *one, const void *other)
{
    return strcmp(names[*(const size_t *)one], names[*(const size_t *)other]);
}

int situations_print(void)
{
    g_autoptr(GArray) order = g_array_new(false, false, sizeof(size_t));
    for (size_t i = 0; i < count_names(); i++)
        g_array_append_val(order, i);
    g_array_sort(order, compare_names);

    int missed_count = 0;
    for (guint i = 0; i < order->len; i++) {
        size_t index = g_array_index(order, size_t, i);
        long count = atomic_load(&counts[index]);
        g_print("%10ld  %s\n", count, names[index]);
        missed_count += count == 0;
    }
    return missed_count;
}
