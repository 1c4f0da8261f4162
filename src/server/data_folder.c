#include "server/data_folder.h"

#include "base/error.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/statvfs.h>
#include <unistd.h>

static const char token_variable[] = "DETENT_TOKEN";
static const char token_file[] = "admin.token";

char *data_folder_path(const char *chosen)
{
    return chosen ? g_strdup(chosen) : g_build_filename(g_get_user_state_dir(), "detent", NULL);
}

int data_folder_lock(const char *folder, GError **error)
{
    int descriptor = -1;
    if (g_mkdir_with_parents(folder, 0700) != 0 ||
        (descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0) {
        error_set(error, "cannot open the data folder %s: %s", folder, g_strerror(errno));
        return -1;
    }
    /* The kernel drops this lock when its process dies, so a crash leaves nothing to clean up. */
    if (flock(descriptor, LOCK_EX | LOCK_NB) != 0) {
        error_set(error, "cannot lock the data folder %s: %s", folder,
                  errno == EWOULDBLOCK ? "another server is using it" : g_strerror(errno));
        close(descriptor);
        return -1;
    }
    return descriptor;
}

/* NULL if the variable is unset or empty. */
static const char *token_from_environment(void)
{
    const char *token = g_getenv(token_variable);
    return token && *token ? token : NULL;
}

char *data_folder_token_path(const char *folder)
{
    return token_from_environment() ? NULL : g_build_filename(folder, token_file, NULL);
}

static char *clean_token(const char *text, const char *source, GError **error)
{
    g_autofree char *token = g_strstrip(g_strdup(text_skip_byte_order_mark(bytes_of(text)).data));
    if (*token == '\0' || !text_is_plain(bytes_of(token))) {
        error_set(error, "%s must hold a token: one line of text", source);
        return NULL;
    }
    return g_steal_pointer(&token);
}

char *data_folder_read_token(const char *folder, GError **error)
{
    g_autofree char *path = data_folder_token_path(folder);
    if (!path)
        return clean_token(token_from_environment(), token_variable, error);

    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, error)) {
        g_prefix_error(error, "no token in $%s or the data folder: ", token_variable);
        return NULL;
    }
    return clean_token(text, path, error);
}

static bool write_new_token(const char *path, GError **error)
{
    guint8 secret[32];
    if (getentropy(secret, sizeof secret) != 0)
        return error_set(error, "cannot make a token: %s", g_strerror(errno));

    g_autofree char *token = g_compute_checksum_for_data(G_CHECKSUM_SHA256, secret, sizeof secret);
    g_autofree char *line = g_strconcat(token, "\n", NULL);
    GFileSetContentsFlags flags = G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE;
    return g_file_set_contents_full(path, line, -1, flags, 0600, error);
}

char *data_folder_ensure_token(const char *folder, GError **error)
{
    g_autofree char *path = data_folder_token_path(folder);
    if (path && !g_file_test(path, G_FILE_TEST_EXISTS) && !write_new_token(path, error))
        return NULL;
    return data_folder_read_token(folder, error);
}

int64_t data_folder_free_bytes(const char *folder)
{
    struct statvfs status;
    if (statvfs(folder, &status) != 0 || status.f_blocks == 0)
        return INT64_MAX;
    return (int64_t)(status.f_bavail * status.f_frsize);
}
