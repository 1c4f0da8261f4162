/* Reads one entry of `rules`. */
#include "server/config_sections.h"

#include "rules/matcher.h"

/* A null stands for an absent field, but only if it is written out: a blank is an oversight. */
static bool read_wanted(const struct config_value *value, const char **wanted)
{
    const struct yaml *node = value->node;
    if (node->type != YAML_SCALAR && (node->type != YAML_NULL || *node->text == '\0'))
        return config_value_expect(value, "a value, null for an absent field, or a list of those");

    *wanted = node->type == YAML_SCALAR ? node->text : NULL;
    return true;
}

static bool read_condition(const struct config_value *condition, struct matcher *matcher)
{
    size_t count = config_value_element_count(condition);
    const char **wanted = ARENA_NEW(condition->reading->scratch, const char *, count);
    for (size_t i = 0; i < count; i++) {
        struct config_value element = config_value_element(condition, i);
        if (!read_wanted(&element, &wanted[i]))
            return false;
    }
    g_autoptr(GError) error = NULL;
    return matcher_add(matcher, condition->key, wanted, count, &error) ||
           config_value_refuse(condition, "%s", error->message);
}

static bool read_match(const struct setting *setting, const struct config_value *value, void *field)
{
    if (value->node->type != YAML_MAPPING)
        return setting_refuse(setting, value);
    if (value->node->count == 0)
        return config_value_refuse(value, "needs at least one condition");

    for (size_t i = 0; i < value->node->count; i++) {
        struct config_value condition = config_value_entry(value, i);
        if (!read_condition(&condition, *(struct matcher **)field))
            return false;
    }
    return true;
}

static const struct setting_type match_type = { "a mapping of fields to values",
                                                .read = read_match };

static bool read_severity(const struct setting *setting, const struct config_value *value,
                          void *field)
{
    for (enum severity severity = 0; value->node->text && severity_names[severity]; severity++) {
        if (g_ascii_strcasecmp(value->node->text, severity_names[severity]) == 0) {
            *(enum severity *)field = severity;
            return true;
        }
    }
    return setting_refuse(setting, value);
}

static const struct setting_type severity_type = { "informational, low, medium, high or critical",
                                                   .read = read_severity };

static bool check_channel(const struct config_value *name)
{
    return alert_settings_channel(&name->reading->config->alerts, name->node->text) ||
           config_value_refuse(name, "there is no channel '%s' under channels",
                               yaml_quotable(name->node->text));
}

static bool read_notify(const struct setting *setting, const struct config_value *value,
                        void *field)
{
    return setting_read_names(setting, value, check_channel, field);
}

const struct setting_type config_notify = { "a list of channels", .read = read_notify };

static const struct setting threshold_table[] = {
    { "count", &setting_integer, offsetof(struct threshold, count), "how many events open an alert",
      .is_required = true, .min = 1, .max = THRESHOLD_COUNT_MAX },
    { "within", &setting_duration, offsetof(struct threshold, within_ms),
      "how close together they must lie", .is_required = true, .min = 1, .max = 30 * DAY_MS },
    { "by", &setting_fields, offsetof(struct threshold, by),
      "events that agree in these fields are counted together" },
    { 0 },
};

const struct setting config_rule_table[] = {
    { "match", &match_type, offsetof(struct rule, matcher), "conditions that must all hold",
      .is_required = true },
    { "threshold", &setting_section, offsetof(struct rule, threshold),
      "without one, each matching event is an alert", .members = threshold_table },
    { "severity", &severity_type, offsetof(struct rule, severity),
      "a critical alert skips the digest's wait" },
    { "notify", &config_notify, offsetof(struct rule, notify), "who hears of the rule's alerts" },
    { 0 },
};

static const struct rule rule_default = {
    .threshold.by = (const char *const[]){ NULL },
    .severity = SEVERITY_MEDIUM,
};

bool config_add_rule(const struct config_value *value)
{
    struct config *config = value->reading->config;
    struct rule *replaced = (struct rule *)alert_settings_rule(&config->alerts, value->key);
    if (replaced)
        g_ptr_array_remove(config->alerts.rules, replaced);

    /* Added before it is read, so that its matcher has an owner even if the reading fails. */
    struct rule *rule = ARENA_NEW(&config->arena, struct rule, 1);
    *rule = rule_default;
    rule->name = arena_text(&config->arena, value->key);
    rule->matcher = matcher_new();
    g_ptr_array_add(config->alerts.rules, rule);
    return setting_read_table(config_rule_table, value, rule);
}
