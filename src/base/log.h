/* The log, on standard error: one JSON object a line, or plain words on a terminal. */
#pragma once

#include <glib.h>

enum log_level {
    LOG_LEVEL_INFO,
    LOG_LEVEL_WARNING,
    LOG_LEVEL_ERROR,
};

/* `message` is a constant that a search can find. What varies follows it as pairs of strings, a
 * name and a value, and then NULL. Any thread may call this. */
void log_write(enum log_level level, const char *message, ...) G_GNUC_NULL_TERMINATED;

#define log_info(...) log_write(LOG_LEVEL_INFO, __VA_ARGS__, NULL)
#define log_warning(...) log_write(LOG_LEVEL_WARNING, __VA_ARGS__, NULL)
#define log_error(...) log_write(LOG_LEVEL_ERROR, __VA_ARGS__, NULL)
