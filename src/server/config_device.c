/* Reads the section `devices`. */
#include "server/config_sections.h"

static const struct setting group_table[] = {
    { "silence", &setting_duration, offsetof(struct group_settings, silence_ms),
      "a device that is not heard for this long raises an alert", .is_required = true,
      .min = SECOND_MS, .max = 365 * DAY_MS },
    { "notify", &config_notify, offsetof(struct group_settings, notify),
      "who hears of that, and of its return" },
    { 0 },
};

static bool add_group(const struct config_value *value)
{
    struct config *config = value->reading->config;
    struct group_settings *group = ARENA_NEW(&config->arena, struct group_settings, 1);
    g_hash_table_insert(config->devices.groups, arena_text(&config->arena, value->key), group);
    return setting_read_table(group_table, value, group);
}

static bool check_group(const struct config_value *name)
{
    return queue_name_is_valid(name->node->text) ||
           config_value_refuse(name, "a name must be %s", QUEUE_NAME_RULE);
}

static bool read_groups(const struct setting *setting, const struct config_value *value,
                        void *field)
{
    return setting_read_names(setting, value, check_group, field);
}

static const struct setting_type groups_type = { "a list of groups", .read = read_groups };

const struct setting config_device_table[] = {
    { "watch", &setting_named, 0, "groups whose devices must not fall silent",
      .members = group_table, .add = add_group },
    { "open_groups", &groups_type, offsetof(struct device_settings, open_groups),
      "those that a device may choose when it enrols" },
    { 0 },
};
