/* Reads a listener's certificate and key. The files are loaded here, so that a check or a reload
 * finds their faults. */
#include "server/config_sections.h"

#include "base/text.h"
#include "server/tls.h"

typedef bool file_loader(SSL_CTX *context, const char *path, GError **error);

static bool load_file(const struct setting *setting, const struct config_value *value,
                      file_loader *load, SSL_CTX *context)
{
    /* A key that was pasted in place of its file's name must not be repeated. */
    const struct yaml *node = value->node;
    if (node->type != YAML_SCALAR || !*node->text || !text_is_plain(bytes_of(node->text)) ||
        strstr(node->text, "-----"))
        return config_value_refuse(value, "must be %s", setting->type->noun);

    g_autofree char *path = g_path_is_absolute(node->text)
                                ? g_strdup(node->text)
                                : g_build_filename(value->reading->folder, node->text, NULL);
    g_autoptr(GError) error = NULL;
    return load(context, path, &error) || config_value_refuse(value, "%s", error->message);
}

static bool read_certificate(const struct setting *setting, const struct config_value *value,
                             void *context)
{
    return load_file(setting, value, tls_load_certificate, context);
}

static bool read_key(const struct setting *setting, const struct config_value *value, void *context)
{
    return load_file(setting, value, tls_load_key, context);
}

static bool read_client_ca(const struct setting *setting, const struct config_value *value,
                           void *context)
{
    return load_file(setting, value, tls_load_client_ca, context);
}

static const struct setting_type client_ca_type = { "a file's path", .read = read_client_ca };
static const struct setting_type certificate_type = { "a file's path", .read = read_certificate };
static const struct setting_type key_type = { "a file's path", .read = read_key };

const struct setting config_tls_table[] = {
    { "certificate", &certificate_type, 0, "the certificate and then its chain, as PEM",
      .is_required = true },
    { "key", &key_type, 0, "its private key, as PEM without a passphrase", .is_required = true },
    { 0 },
};

const struct setting config_input_tls_table[] = {
    { "certificate", &certificate_type, 0, "as for the API", .is_required = true },
    { "key", &key_type, 0, "as for the API", .is_required = true },
    { "client_ca", &client_ca_type, 0,
      "a sender needs a certificate that one of these has signed" },
    { 0 },
};

static bool read_tls(const struct setting *setting, const struct config_value *value, void *field)
{
    SSL_CTX **context = field;
    *context = tls_context_new();
    return setting_read_table(setting->members, value, *context);
}

const struct setting_type config_tls = { "a mapping", .read = read_tls };
