/* Reads where a handler or a webhook is reached. No error repeats either of the two values. */
#include "server/config_sections.h"

#include "delivery/exec.h"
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

static bool check_program(const struct config_value *command, const char *program)
{
    if (command->node->type == YAML_SCALAR && strpbrk(program, " \t\n"))
        return config_value_refuse(command,
                                   "there is no shell to split this; write [program, argument], "
                                   "or [sh, -c, \"a command line\"]");
    return *program || config_value_refuse(command, "must name a program");
}

static bool read_command(const struct setting *setting, const struct config_value *value,
                         void *field)
{
    struct arena *arena = &value->reading->config->arena;
    size_t count = config_value_element_count(value);
    const char **words = ARENA_NEW(arena, const char *, count + 1);
    size_t command_bytes = 0;
    for (size_t i = 0; i < count; i++) {
        /* To a program, `null` and `~` are words like any other. */
        struct config_value word = config_value_element(value, i);
        if (word.node->type == YAML_LIST || word.node->type == YAML_MAPPING)
            return setting_refuse(setting, &word);
        words[i] = arena_text(arena, word.node->text);
        command_bytes += strlen(words[i]) + 1;
    }
    if (command_bytes > EXEC_COMMAND_BYTES_MAX)
        return config_value_refuse(value, "must be at most %zu KiB long",
                                   EXEC_COMMAND_BYTES_MAX / KIB);

    *(const char *const **)field = words;
    return check_program(value, count > 0 && value->node->type != YAML_NULL ? words[0] : "");
}

const struct setting_type config_command = { "a list of a program and its arguments",
                                             .read = read_command };
