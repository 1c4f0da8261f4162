/* GLib also takes file paths, offsets and rules such as "ABC5" for zones. A name can come from a
 * request, so it is checked before GLib sees it. */
#include "base/zone.h"

#include "base/error.h"

#include <string.h>

enum {
    NAME_BYTES_MAX = 64,
    CACHE_ZONES_MAX = 1000, /* more than there are, but a name may have any number of slashes */
};

/* Without a dot, a name cannot leave the database's folder. The capital letter rules out what
 * else lies there: "localtime", "posixrules", "right/". */
static bool is_well_formed(const char *name)
{
    size_t length = strspn(name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "/_+-");
    return g_ascii_isupper(*name) && name[length] == '\0' && length <= NAME_BYTES_MAX;
}

static bool is_in_database(const char *name)
{
    const char *folder = g_getenv("TZDIR");
    g_autofree char *path = g_build_filename(folder ? folder : "/usr/share/zoneinfo", name, NULL);
    return g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

/* Ireland's rule has a daylight saving that is negative. Past the changes that the file lists one
 * by one, GLib takes it for positive, and is two hours off all winter. London's clocks have shown
 * the same time since before 1970. */
static const char *readable_twin(const char *name)
{
    return g_str_equal(name, "Europe/Dublin") || g_str_equal(name, "Eire") ? "Europe/London" : name;
}

GTimeZone *zone_open(const char *name, GError **error)
{
    if (g_str_equal(name, "UTC"))
        return g_time_zone_new_utc();

    GTimeZone *zone = NULL;
    if (is_well_formed(name) && is_in_database(name))
        zone = g_time_zone_new_identifier(readable_twin(name));
    if (!zone)
        error_set(error,
                  "'%.*s' is not a time zone: give an IANA name such as Europe/Berlin or UTC",
                  NAME_BYTES_MAX, name);
    return zone;
}

char *zone_local_name(void)
{
    g_autoptr(GTimeZone) local = g_time_zone_new_local();
    const char *name = g_time_zone_get_identifier(local);
    g_autoptr(GTimeZone) named = zone_open(name, NULL);
    return named ? g_strdup(name) : NULL;
}

GHashTable *zone_cache_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                 (GDestroyNotify)g_time_zone_unref);
}

GTimeZone *zone_cache_open(GHashTable *cache, const char *name, GError **error)
{
    if (g_hash_table_size(cache) > CACHE_ZONES_MAX)
        g_hash_table_remove_all(cache);

    GTimeZone *zone = g_hash_table_lookup(cache, name);
    if (!zone && (zone = zone_open(name, error)))
        g_hash_table_insert(cache, g_strdup(name), zone);
    return zone;
}
