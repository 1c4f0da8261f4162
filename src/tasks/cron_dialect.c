/* Decides which dialect an expression is in, and never guesses where that would change its days. */
#include "base/error.h"
#include "base/text.h"
#include "tasks/cron_fields.h"

#include <string.h>

const char *const cron_dialect_names[] = { "unstated", "unix", "quartz", "spring", NULL };

bool cron_dialect_parse(const char *name, enum cron_dialect *dialect)
{
    return text_choose(name, cron_dialect_names, dialect) && *dialect != CRON_UNSTATED;
}

static char **split_fields(const char *text)
{
    g_autofree char *capitals = g_ascii_strup(text, -1);
    return g_regex_split_simple("\\s+", g_strstrip(capitals), 0, 0);
}

/* A macro means the same in every dialect. */
static bool read_macro(const char *name, struct cron *cron, GError **error)
{
    static const struct {
        const char *name;
        const char *text;
    } macros[] = {
        { "@YEARLY", "0 0 1 1 *" }, { "@ANNUALLY", "0 0 1 1 *" }, { "@MONTHLY", "0 0 1 * *" },
        { "@WEEKLY", "0 0 * * 0" }, { "@DAILY", "0 0 * * *" },    { "@MIDNIGHT", "0 0 * * *" },
        { "@HOURLY", "0 * * * *" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(macros); i++)
        if (g_str_equal(name, macros[i].name))
            return cron_parse(macros[i].text, CRON_UNIX, cron, error);
    return error_set(error, "there is no such macro: give @yearly, @annually, @monthly, @weekly, "
                            "@daily, @midnight or @hourly");
}

static void describe_day(GString *out, const char *which, const char *day)
{
    if (out->len > 0)
        g_string_append(out, ", ");
    if (which)
        g_string_append_printf(out, "the month's %s ", which);
    g_string_append(out, day);
}

/* The caller frees the result. */
static char *describe_days(const struct cron_week_days *days)
{
    static const char *const names[] = { "Sunday",   "Monday", "Tuesday", "Wednesday",
                                         "Thursday", "Friday", "Saturday" };
    static const char *const ordinals[] = { "first", "second", "third", "fourth", "fifth" };

    GString *out = g_string_new(NULL);
    for (size_t day = 0; day < WEEK_DAYS; day++) {
        if (days->plain >> day & 1)
            describe_day(out, NULL, names[day]);
        for (size_t week = 0; week < G_N_ELEMENTS(ordinals); week++)
            if (days->nth >> (week * WEEK_DAYS + day) & 1)
                describe_day(out, ordinals[week], names[day]);
        if (days->last >> day & 1)
            describe_day(out, "last", names[day]);
    }
    return g_string_free(out, false);
}

/* Spring also takes a ?, but its 1 is Monday, where that of Quartz is Sunday. */
static bool read_quartz_unless_ambiguous(char *const *fields, struct cron *cron, GError **error)
{
    struct cron spring;
    bool is_spring_too = cron_read_fields(fields, CRON_SPRING, &spring, NULL);
    if (!cron_read_fields(fields, CRON_QUARTZ, cron, error)) {
        if (is_spring_too)
            g_prefix_error(error, "if this is spring cron, give that as the dialect; ");
        return false;
    }
    if (!is_spring_too || memcmp(&cron->week_days, &spring.week_days, sizeof spring.week_days) == 0)
        return true;

    g_autofree char *quartz_days = describe_days(&cron->week_days);
    g_autofree char *spring_days = describe_days(&spring.week_days);
    return error_set(error,
                     "the days are ambiguous: Quartz fires on %s, but Spring on %s. Give the "
                     "dialect, quartz or spring, or write the days as names such as MON",
                     quartz_days, spring_days);
}

static bool read_by_shape(char *const *fields, bool has_question_mark, struct cron *cron,
                          GError **error)
{
    guint count = g_strv_length((char **)fields);
    switch (count) {
    case 5:
        return cron_read_fields(fields, CRON_UNIX, cron, error);
    case 6:
        return has_question_mark ? read_quartz_unless_ambiguous(fields, cron, error)
                                 : cron_read_fields(fields, CRON_SPRING, cron, error);
    case 7:
        return cron_read_fields(fields, CRON_QUARTZ, cron, error);
    default:
        return error_set(error,
                         "a cron expression has 5, 6 or 7 fields, or is a macro such as "
                         "@daily; this has %u",
                         count);
    }
}

bool cron_parse(const char *text, enum cron_dialect dialect, struct cron *cron, GError **error)
{
    if (strlen(text) > CRON_TEXT_BYTES_MAX || !g_str_is_ascii(text))
        return error_set(error, "a cron expression is at most %d characters, all of them ASCII",
                         CRON_TEXT_BYTES_MAX);

    g_auto(GStrv) fields = split_fields(text);
    if (fields[0] && *fields[0] == '@')
        return read_macro(fields[1] ? "" : fields[0], cron, error);
    if (dialect == CRON_UNSTATED)
        return read_by_shape(fields, strchr(text, '?') != NULL, cron, error);
    return cron_read_fields(fields, dialect, cron, error);
}
