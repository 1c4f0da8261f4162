#include "scratch_file.h"

#include <glib/gstdio.h>

char *scratch_file_new(void)
{
    g_autofree char *folder = g_dir_make_tmp("detent-test-XXXXXX", NULL);
    g_assert_nonnull(folder);
    return g_build_filename(folder, "test.db", NULL);
}

void scratch_file_free(char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; (name = g_dir_read_name(listing));) {
        g_autofree char *file = g_build_filename(folder, name, NULL);
        g_assert_cmpint(g_remove(file), ==, 0);
    }
    g_assert_cmpint(g_rmdir(folder), ==, 0);
    g_free(path);
}
