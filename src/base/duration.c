#include "base/duration.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const struct unit {
    const char *name;
    int64_t length_ms;
} units[] = {
    { "d", DAY_MS }, { "h", HOUR_MS }, { "m", MINUTE_MS }, { "s", SECOND_MS }, { "ms", 1 },
};

/* Takes a number with this unit from the front of *text, if that is what stands there. */
static int64_t take_amount(const char **text, const struct unit *unit)
{
    if (!g_ascii_isdigit(**text))
        return 0;

    char *name = NULL;
    guint64 amount = g_ascii_strtoull(*text, &name, 10);
    size_t name_length = strlen(unit->name);
    if (strncmp(name, unit->name, name_length) != 0 || g_ascii_isalpha(name[name_length]) ||
        amount > (guint64)(DURATION_MS_MAX / unit->length_ms))
        return 0;

    *text = name + name_length;
    return (int64_t)amount * unit->length_ms;
}

bool duration_parse(const char *text, int64_t *duration_ms)
{
    const char *rest = text;
    int64_t total_ms = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        total_ms += take_amount(&rest, &units[i]);

    if (rest == text || *rest != '\0' || total_ms > DURATION_MS_MAX)
        return false;
    *duration_ms = total_ms;
    return true;
}

struct duration_text duration_format(int64_t duration_ms)
{
    g_assert(duration_ms >= 0 && duration_ms <= DURATION_MS_MAX);

    struct duration_text result = { "0s" };
    size_t length = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
        int64_t amount = duration_ms / units[i].length_ms;
        duration_ms %= units[i].length_ms;
        if (amount > 0)
            length += (size_t)snprintf(result.text + length, sizeof result.text - length,
                                       "%" PRId64 "%s", amount, units[i].name);
    }
    return result;
}
