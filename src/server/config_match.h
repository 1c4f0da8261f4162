/* What our own rules and Sigma's have in common in a file. Each function gives NULL or false once
 * it has set the reading's error. */
#pragma once

#include "rules/matcher.h"
#include "rules/rule.h"
#include "server/config_setting.h"

enum rule_form {
    RULE_FORM_OWN,
    RULE_FORM_SIGMA,
};

/* For matchers that last as long as the configuration that is being read. */
struct matcher_kit config_matcher_kit(const struct config_value *value, enum rule_form form);

/* A mapping of conditions that must all hold, or a list of such mappings, of which one must. In
 * Sigma's form, text in place of a mapping is a keyword. */
const struct matcher *config_read_selection(const struct config_value *value, enum rule_form form);

/* A field, or a list of up to GROUP_FIELDS_MAX. */
struct rule_field *config_read_fields(const struct config_value *value, enum rule_form form);

/* Reads an enum severity. */
extern const struct setting_type config_severity;
