/* Reads one entry of `rules`. */
#include "server/config_sections.h"

#include "server/config_match.h"

/* A rule as it is written. */
struct draft {
    struct rule rule;
    const struct matcher *match;
    const struct matcher *except;
    const struct matcher *then[THRESHOLD_STEPS_MAX]; /* ends in NULL */
    const struct rule_field *by;
    const struct rule_field *distinct;
};

static bool read_match(G_GNUC_UNUSED const struct setting *setting,
                       const struct config_value *value, void *field)
{
    return (*(const struct matcher **)field = config_read_selection(value, RULE_FORM_OWN)) != NULL;
}

static const struct setting_type match_type = { "a mapping of fields to values, or a list of those",
                                                .read = read_match };

static bool read_then(const struct setting *setting, const struct config_value *value, void *field)
{
    const struct matcher **matchers = field;
    size_t count = config_value_element_count(value);
    if (count >= THRESHOLD_STEPS_MAX)
        return setting_refuse(setting, value);
    for (size_t i = 0; i < count; i++) {
        struct config_value step = config_value_element(value, i);
        if (!read_match(setting, &step, (void *)&matchers[i]))
            return false;
    }
    return true;
}

G_STATIC_ASSERT(THRESHOLD_STEPS_MAX == 32);
static const struct setting_type then_type = { "a list of up to 31 matches", .read = read_then };

static bool read_fields(G_GNUC_UNUSED const struct setting *setting,
                        const struct config_value *value, void *field)
{
    return (*(const struct rule_field **)field = config_read_fields(value, RULE_FORM_OWN)) != NULL;
}

G_STATIC_ASSERT(GROUP_FIELDS_MAX == 8);
static const struct setting_type fields_type = { "a list of up to 8 fields", .read = read_fields };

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
    { "count", &setting_integer, offsetof(struct draft, rule.threshold.count),
      "how many events open an alert", .is_required = true, .min = 1, .max = THRESHOLD_COUNT_MAX },
    { "within", &setting_duration, offsetof(struct draft, rule.threshold.within_ms),
      "how close together they must lie", .is_required = true, .min = 1,
      .max = THRESHOLD_WITHIN_MS_MAX },
    { "by", &fields_type, offsetof(struct draft, by),
      "events that agree in these fields are counted together" },
    { "distinct", &fields_type, offsetof(struct draft, distinct),
      "count the different values of these fields, and not the events" },
    { 0 },
};

const struct setting config_rule_table[] = {
    { "match", &match_type, offsetof(struct draft, match), "conditions that must all hold",
      .is_required = true },
    { "except", &match_type, offsetof(struct draft, except), "events that the rule passes over" },
    { "threshold", &setting_section, 0, "without one, each matching event is an alert",
      .members = threshold_table },
    { "then", &then_type, offsetof(struct draft, then),
      "events that must follow the counted ones, in this order" },
    { "severity", &config_severity, offsetof(struct draft, rule.severity),
      "a critical alert skips the digest's wait" },
    { "notify", &config_notify, offsetof(struct draft, rule.notify),
      "who hears of the rule's alerts" },
    { 0 },
};

static bool settle_kind(struct draft *draft, const struct config_value *value)
{
    struct threshold *threshold = &draft->rule.threshold;
    struct config_value then = config_value_member(value, "then");
    if (draft->then[0] && threshold->count == 0)
        return config_value_refuse(&then, "needs a threshold, to say within what time");
    if (draft->then[0] && draft->distinct->label)
        return config_value_refuse(&then, "does not go with threshold.distinct");

    if (draft->then[0])
        threshold->kind = THRESHOLD_SEQUENCE;
    else if (draft->distinct->label)
        threshold->kind = THRESHOLD_VALUES;
    return true;
}

static const struct rule_step *make_steps(struct arena *arena, const struct draft *draft,
                                          size_t count)
{
    struct rule_step *steps = ARENA_NEW(arena, struct rule_step, count);
    for (size_t i = 0; i < count; i++) {
        const struct matcher *matcher = i == 0 ? draft->match : draft->then[i - 1];
        if (draft->except)
            matcher = matcher_and(arena, matcher, matcher_not(arena, draft->except));
        steps[i] = (struct rule_step){ matcher, .by = draft->by, .distinct = draft->distinct };
    }
    return steps;
}

bool config_add_rule(const struct config_value *value)
{
    struct draft draft = { .rule.severity = SEVERITY_MEDIUM,
                           .by = rule_no_fields,
                           .distinct = rule_no_fields };
    if (!setting_read_table(config_rule_table, value, &draft) || !settle_kind(&draft, value))
        return false;

    size_t step_count = 1;
    while (draft.then[step_count - 1])
        step_count++;

    struct config *config = value->reading->config;
    struct rule *rule = ARENA_NEW(&config->arena, struct rule, 1);
    *rule = draft.rule;
    rule->name = arena_text(&config->arena, value->key);
    rule->threshold.step_count = (int64_t)step_count;
    rule->steps = make_steps(&config->arena, &draft, step_count);

    g_ptr_array_remove(config->alerts.rules,
                       (void *)alert_settings_rule(&config->alerts, rule->name));
    g_ptr_array_add(config->alerts.rules, rule);
    return true;
}
