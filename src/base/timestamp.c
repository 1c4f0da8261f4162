#include "base/timestamp.h"

#include "base/duration.h"

#include <time.h>

bool timestamp_parse(const char *text, GTimeZone *zone, int64_t *time_ms)
{
    /* RFC 3339 allows a small t and z, which GLib does not. */
    g_autofree char *capitals = g_ascii_strup(text, -1);
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(capitals, zone);
    if (!time)
        return false;

    *time_ms = g_date_time_to_unix(time) * SECOND_MS + g_date_time_get_microsecond(time) / 1000;
    return *time_ms >= 0 && *time_ms <= TIMESTAMP_MS_MAX;
}

/* Writes `value` so that its last digit lands on `last`, over the zeros that stand there. */
static void put_digits(char *last, int64_t value)
{
    for (; value > 0; value /= 10)
        *last-- = (char)('0' + value % 10);
}

/* Every answer carries several times, and strftime would cost more than all the rest of it. */
struct timestamp_text timestamp_format(int64_t time_ms)
{
    time_ms = CLAMP(time_ms, 0, TIMESTAMP_MS_MAX);
    time_t seconds = time_ms / SECOND_MS;
    struct tm civil;
    gmtime_r(&seconds, &civil);

    struct timestamp_text result = { "0000-00-00T00:00:00.000Z" };
    put_digits(&result.text[3], civil.tm_year + 1900);
    put_digits(&result.text[6], civil.tm_mon + 1);
    put_digits(&result.text[9], civil.tm_mday);
    put_digits(&result.text[12], civil.tm_hour);
    put_digits(&result.text[15], civil.tm_min);
    put_digits(&result.text[18], civil.tm_sec);
    put_digits(&result.text[22], time_ms % SECOND_MS);
    return result;
}
