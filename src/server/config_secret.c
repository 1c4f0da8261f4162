#include "server/config_secret.h"

#include "base/secret.h"

static char *read_file(const struct config_value *path, GError **error)
{
    const char *given = path->node->text;
    const char *folder = path->reading->folder;
    if (g_path_is_absolute(given))
        return secret_read_file(given, error);

    g_autofree char *whole_path = g_build_filename(folder, given, NULL);
    char *secret = secret_read_file(whole_path, error);
    if (!secret)
        g_prefix_error(error, "in %s: ", folder);
    return secret;
}

static bool read_place(const struct config_value *place, struct config_value *value)
{
    bool is_file = g_str_equal(place->key, "file");
    if (place->node->type != YAML_SCALAR)
        return config_value_expect(place, is_file ? "a path" : "the name of a variable");

    g_autoptr(GError) error = NULL;
    g_autofree char *secret =
        is_file ? read_file(place, &error) : secret_read_variable(place->node->text, &error);
    if (!secret)
        return config_value_refuse(place, "%s", error->message);

    struct arena *scratch = value->reading->scratch;
    struct yaml *scalar = ARENA_NEW(scratch, struct yaml, 1);
    *scalar = (struct yaml){ YAML_SCALAR, place->line, arena_text(scratch, secret) };
    value->node = scalar;
    value->name =
        arena_printf(scratch, "%s, from its %s", value->name, is_file ? "file" : "variable");
    return true;
}

bool config_secret_resolve(struct config_value *value)
{
    value->is_secret = true;
    const struct yaml *node = value->node;
    if (node->type != YAML_MAPPING)
        return true;
    if (node->count != 1 || !(yaml_find(node, "file") || yaml_find(node, "env")))
        return config_value_refuse(value, "must be the value itself, {file: PATH} or {env: NAME}");

    struct config_value place = config_value_entry(value, 0);
    return read_place(&place, value);
}
