#include "base/size.h"

#include <glib.h>
#include <inttypes.h>

static const struct unit {
    const char *name;
    int64_t size_bytes;
} units[] = {
    { "B", 1 },
    { "KiB", INT64_C(1) << 10 },
    { "MiB", INT64_C(1) << 20 },
    { "GiB", INT64_C(1) << 30 },
    { "TiB", INT64_C(1) << 40 },
    { "kB", INT64_C(1000) },
    { "MB", INT64_C(1000000) },
    { "GB", INT64_C(1000000000) },
    { "TB", INT64_C(1000000000000) },
};

static const struct unit *find_unit(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        if (g_ascii_strcasecmp(name, units[i].name) == 0)
            return &units[i];
    return NULL;
}

bool size_parse(const char *text, int64_t *size_bytes)
{
    if (!g_ascii_isdigit(*text))
        return false;

    char *rest = NULL;
    guint64 amount = g_ascii_strtoull(text, &rest, 10);
    const struct unit *unit = find_unit(*rest == ' ' ? rest + 1 : rest);
    if (!unit || amount > (guint64)(INT64_MAX / unit->size_bytes))
        return false;
    *size_bytes = (int64_t)amount * unit->size_bytes;
    return true;
}

char *size_format(int64_t size_bytes)
{
    const struct unit *best = &units[0];
    for (size_t i = 0; i < G_N_ELEMENTS(units) && size_bytes > 0; i++)
        if (size_bytes % units[i].size_bytes == 0 && units[i].size_bytes > best->size_bytes)
            best = &units[i];
    return g_strdup_printf("%" PRId64 "%s", size_bytes / best->size_bytes, best->name);
}
