#include "base/log.h"

#include "base/json_write.h"
#include "base/timestamp.h"

#include <stdio.h>
#include <unistd.h>

static const char *const level_names[] = {
    [LOG_LEVEL_INFO] = "info",
    [LOG_LEVEL_WARNING] = "warning",
    [LOG_LEVEL_ERROR] = "error",
};

static void format_json(GString *line, int64_t now_ms, enum log_level level, const char *message,
                        va_list fields)
{
    json_begin_object(line, NULL);
    json_put_time(line, "time", now_ms);
    json_put_text(line, "level", level_names[level]);
    json_put_text(line, "message", message);
    for (const char *name; (name = va_arg(fields, const char *));)
        json_put_text(line, name, va_arg(fields, const char *));
    json_end_object(line);
}

static void format_words(GString *line, int64_t now_ms, enum log_level level, const char *message,
                         va_list fields)
{
    g_string_printf(line, "%s %s: %s", timestamp_format(now_ms).text, level_names[level], message);
    for (const char *name; (name = va_arg(fields, const char *));) {
        /* Quoted, so that a value cannot start a line or steer the terminal. */
        g_autoptr(GString) value = g_string_new(NULL);
        json_put_text(value, NULL, va_arg(fields, const char *));
        g_string_append_printf(line, " %s=%s", name, value->str);
    }
}

void log_write(enum log_level level, const char *message, ...)
{
    g_autoptr(GString) line = g_string_new(NULL);
    int64_t now_ms = g_get_real_time() / 1000;

    va_list fields;
    va_start(fields, message);
    if (isatty(STDERR_FILENO))
        format_words(line, now_ms, level, message, fields);
    else
        format_json(line, now_ms, level, message, fields);
    va_end(fields);

    /* One call, so that the lines of two threads cannot mix. */
    g_string_append_c(line, '\n');
    (void)fputs(line->str, stderr);
}
