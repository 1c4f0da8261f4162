/* Reads where a handler or a webhook is reached. No error repeats either of the two values. */
#include "server/config_sections.h"

#include "delivery/signature.h"
#include "delivery/url.h"

static bool read_url(const struct setting *setting, const struct config_value *value, void *field)
{
    if (value->node->type != YAML_SCALAR || !url_is_http(value->node->text))
        return config_value_refuse(value, "must be %s", setting->type->noun);

    *(const char **)field = arena_text(&value->reading->config->arena, value->node->text);
    return true;
}

static const struct setting_type url_type = { "a valid http or https URL", .read = read_url };

static bool read_secret(const struct setting *setting, const struct config_value *value,
                        void *field)
{
    struct arena *arena = &value->reading->config->arena;
    if (value->node->type == YAML_SCALAR && signature_secret_parse(arena, value->node->text, field))
        return true;
    return config_value_refuse(value,
                               "must be %s; make one with: "
                               "echo \"whsec_$(head -c 32 /dev/urandom | base64)\"",
                               setting->type->noun);
}

static const struct setting_type secret_type = { "whsec_ and the base64 of 24 to 64 bytes",
                                                 .read = read_secret };

const struct setting config_endpoint_table[] = {
    { "url", &url_type, offsetof(struct endpoint, url), "where requests are posted",
      .is_required = true },
    { "secret", &secret_type, offsetof(struct endpoint, secret), "the key that signs requests" },
    { 0 },
};
