/* A selector names a field, at most one comparison, and flags. The comparison's row in the table
 * of modifiers says how a rule's value is prepared, and how an event's value is tried on it. */
#include "rules/matcher.h"

#include "base/error.h"
#include "events/address.h"
#include "events/event.h"
#include "events/regex.h"
#include "rules/wildcard.h"

#include <stdlib.h>

enum flag {
    /* Asked for by a modifier of their own. */
    FLAG_ALL = 1 << 0,
    FLAG_CASED = 1 << 1,
    FLAG_IGNORE_CASE = 1 << 2,
    FLAG_MULTILINE = 1 << 3,
    FLAG_DOT_ALL = 1 << 4,

    /* What tells one comparison from the others of its kind. */
    FLAG_OPEN_START = 1 << 5,
    FLAG_OPEN_END = 1 << 6,
    FLAG_LESS = 1 << 7,
    FLAG_EQUAL = 1 << 8,
    FLAG_GREATER = 1 << 9,
};

/* A rule's value, prepared. */
struct operand {
    bool fits_absent;
    bool fits_present; /* if so, the comparison has the last word */
    struct wildcard *wildcard;
    struct regex *regex;
    struct network network;
    long double number; /* a double would round 64-bit integers */
};

struct comparison {
    bool (*prepare)(struct operand *operand, const char *value, unsigned flags, GError **error);
    bool (*fits)(const struct operand *operand, const char *value, unsigned flags);
    unsigned flags_allowed;
};

struct condition {
    char *field;
    const struct comparison *comparison;
    unsigned flags;
    struct operand *operands;
    size_t operand_count;
};

struct matcher {
    GArray *conditions;
};

static bool prepare_text(struct operand *operand, const char *value, unsigned flags,
                         G_GNUC_UNUSED GError **error)
{
    struct wildcard_options options = { .is_open_at_start = flags & FLAG_OPEN_START,
                                        .is_open_at_end = flags & FLAG_OPEN_END,
                                        .is_cased = flags & FLAG_CASED };
    operand->wildcard = wildcard_new(value, options);
    return true;
}

static bool fits_text(const struct operand *operand, const char *value,
                      G_GNUC_UNUSED unsigned flags)
{
    return wildcard_matches(operand->wildcard, value);
}

static bool prepare_regex(struct operand *operand, const char *value, unsigned flags,
                          GError **error)
{
    struct regex_options options = { .ignores_case = flags & FLAG_IGNORE_CASE,
                                     .is_multiline = flags & FLAG_MULTILINE,
                                     .is_dot_all = flags & FLAG_DOT_ALL };
    operand->regex = regex_new(value, options, error);
    return operand->regex != NULL;
}

static bool fits_regex(const struct operand *operand, const char *value,
                       G_GNUC_UNUSED unsigned flags)
{
    return regex_matches(operand->regex, value);
}

static bool prepare_network(struct operand *operand, const char *value,
                            G_GNUC_UNUSED unsigned flags, GError **error)
{
    if (!network_parse(value, &operand->network))
        return error_set(error, "'%s' is not a network such as 10.0.0.0/8 or 2001:db8::/32", value);
    return true;
}

static bool fits_network(const struct operand *operand, const char *value,
                         G_GNUC_UNUSED unsigned flags)
{
    struct address address;
    return address_parse(bytes_of(value), &address) &&
           network_contains(&operand->network, &address);
}

static bool prepare_presence(struct operand *operand, const char *value,
                             G_GNUC_UNUSED unsigned flags, GError **error)
{
    operand->fits_present = g_ascii_strcasecmp(value, "true") == 0;
    operand->fits_absent = g_ascii_strcasecmp(value, "false") == 0;
    if (!operand->fits_present && !operand->fits_absent)
        return error_set(error, "'exists' takes true or false, not '%s'", value);
    return true;
}

static bool fits_presence(G_GNUC_UNUSED const struct operand *operand,
                          G_GNUC_UNUSED const char *value, G_GNUC_UNUSED unsigned flags)
{
    return true;
}

/* Decimal only: strtold by itself would also take "nan", "infinity" and "0x10". */
static bool parse_number(const char *text, long double *number)
{
    char *end = NULL;
    *number = strtold(text, &end);
    return end != text && *end == '\0' && text[strspn(text, G_CSET_DIGITS "+-.eE")] == '\0';
}

static bool prepare_number(struct operand *operand, const char *value, G_GNUC_UNUSED unsigned flags,
                           GError **error)
{
    if (!parse_number(value, &operand->number))
        return error_set(error, "'%s' is not a number", value);
    return true;
}

static bool fits_number(const struct operand *operand, const char *value, unsigned flags)
{
    long double number = 0;
    if (!parse_number(value, &number))
        return false;
    if (number < operand->number)
        return flags & FLAG_LESS;
    return flags & (number > operand->number ? FLAG_GREATER : FLAG_EQUAL);
}

static const struct comparison by_text = { prepare_text, fits_text, FLAG_ALL | FLAG_CASED };
static const struct comparison by_network = { prepare_network, fits_network, FLAG_ALL };
static const struct comparison by_presence = { prepare_presence, fits_presence, 0 };
static const struct comparison by_number = { prepare_number, fits_number, FLAG_ALL };
static const struct comparison by_regex = {
    prepare_regex, fits_regex, FLAG_ALL | FLAG_IGNORE_CASE | FLAG_MULTILINE | FLAG_DOT_ALL
};

static const struct modifier {
    const char *name;
    const struct comparison *comparison; /* NULL for a mere flag */
    unsigned flags;
} modifiers[] = {
    { "contains", &by_text, FLAG_OPEN_START | FLAG_OPEN_END },
    { "startswith", &by_text, FLAG_OPEN_END },
    { "endswith", &by_text, FLAG_OPEN_START },
    { "re", &by_regex, 0 },
    { "cidr", &by_network, 0 },
    { "exists", &by_presence, 0 },
    { "gt", &by_number, FLAG_GREATER },
    { "gte", &by_number, FLAG_GREATER | FLAG_EQUAL },
    { "lt", &by_number, FLAG_LESS },
    { "lte", &by_number, FLAG_LESS | FLAG_EQUAL },
    { "all", NULL, FLAG_ALL },
    { "cased", NULL, FLAG_CASED },
    { "i", NULL, FLAG_IGNORE_CASE },
    { "m", NULL, FLAG_MULTILINE },
    { "s", NULL, FLAG_DOT_ALL },
};

/* The comparison of a selector that names none. */
static const struct modifier equality = { "equality", &by_text, 0 };

static const struct modifier *find_modifier(const char *name, GError **error)
{
    g_autoptr(GString) known = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(modifiers); i++) {
        if (g_str_equal(name, modifiers[i].name))
            return &modifiers[i];
        g_string_append_printf(known, "%s%s", i > 0 ? ", " : "", modifiers[i].name);
    }
    error_set(error, "unknown modifier '%s'; the modifiers are %s", name, known->str);
    return NULL;
}

static bool refuse_pair(const struct modifier *one, const struct modifier *other, GError **error)
{
    return error_set(error, "the modifier '%s' does not go with '%s'", one->name, other->name);
}

static bool read_modifiers(struct condition *condition, char *const *names, GError **error)
{
    const struct modifier *chosen = &equality;
    for (char *const *name = names; *name; name++) {
        const struct modifier *modifier = find_modifier(*name, error);
        if (!modifier)
            return false;
        if (modifier->comparison && chosen != &equality)
            return refuse_pair(modifier, chosen, error);
        if (modifier->comparison)
            chosen = modifier;
        condition->flags |= modifier->flags;
    }
    condition->comparison = chosen->comparison;

    unsigned stray_flags = condition->flags & ~(chosen->flags | chosen->comparison->flags_allowed);
    for (size_t i = 0; i < G_N_ELEMENTS(modifiers); i++)
        if (modifiers[i].flags & stray_flags)
            return refuse_pair(&modifiers[i], chosen, error);
    return true;
}

static bool read_selector(struct condition *condition, const char *selector, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(selector, "|", -1);
    if (!parts[0] || *parts[0] == '\0')
        return error_set(error, "'%s' names no field", selector);
    condition->field = g_strdup(parts[0]);
    return read_modifiers(condition, parts + 1, error);
}

static bool read_value(const struct condition *condition, struct operand *operand,
                       const char *value, GError **error)
{
    *operand = (struct operand){ .fits_absent = !value, .fits_present = value };
    if (!value && condition->comparison != &by_text)
        return error_set(error, "this modifier needs a value, and null is none");
    if (value && !g_utf8_validate(value, -1, NULL))
        return error_set(error, "a value is not UTF-8 text");
    return !value || condition->comparison->prepare(operand, value, condition->flags, error);
}

static bool read_values(struct condition *condition, const char *const *values, size_t count,
                        GError **error)
{
    if (count == 0)
        return error_set(error, "the list of values is empty");

    condition->operands = g_new0(struct operand, count);
    condition->operand_count = count;
    for (size_t i = 0; i < count; i++)
        if (!read_value(condition, &condition->operands[i], values[i], error))
            return false;
    return true;
}

static void condition_deinit(void *element)
{
    struct condition *condition = element;
    for (size_t i = 0; i < condition->operand_count; i++) {
        g_free(condition->operands[i].wildcard);
        g_clear_pointer(&condition->operands[i].regex, regex_free);
    }
    g_free(condition->operands);
    g_free(condition->field);
}

struct matcher *matcher_new(void)
{
    struct matcher *matcher = g_new(struct matcher, 1);
    matcher->conditions = g_array_new(false, false, sizeof(struct condition));
    g_array_set_clear_func(matcher->conditions, condition_deinit);
    return matcher;
}

void matcher_free(struct matcher *matcher)
{
    if (!matcher)
        return;
    g_array_unref(matcher->conditions);
    g_free(matcher);
}

bool matcher_add(struct matcher *matcher, const char *selector, const char *const *values,
                 size_t value_count, GError **error)
{
    struct condition condition = { .comparison = equality.comparison };
    if (!read_selector(&condition, selector, error) ||
        !read_values(&condition, values, value_count, error)) {
        condition_deinit(&condition);
        return false;
    }
    g_array_append_val(matcher->conditions, condition);
    return true;
}

static bool fits(const struct condition *condition, const struct operand *operand,
                 const char *value)
{
    if (!value)
        return operand->fits_absent;
    return operand->fits_present && condition->comparison->fits(operand, value, condition->flags);
}

static bool holds(const struct condition *condition, const struct event *event)
{
    const char *value = event_get(event, condition->field);
    bool needs_all = condition->flags & FLAG_ALL;
    for (size_t i = 0; i < condition->operand_count; i++)
        if (fits(condition, &condition->operands[i], value) != needs_all)
            return !needs_all;
    return needs_all;
}

bool matcher_accepts(const struct matcher *matcher, const struct event *event)
{
    for (guint i = 0; i < matcher->conditions->len; i++)
        if (!holds(&g_array_index(matcher->conditions, struct condition, i), event))
            return false;
    return true;
}
