/* Reads a log from a file, which may be gzip, or from a pipe, in batches that event_read_all takes.
 */
#pragma once

#include "events/event_reader.h"

struct log_batch {
    struct bytes text;        /* whole lines, or the one JSON document that the log is */
    enum event_format format; /* EVENT_FORMAT_LINES or EVENT_FORMAT_JSON */
    size_t line_count;        /* blank lines included; 0 for a document */
    double share_read;        /* of the file, from 0 to 1; 0 for a pipe or a document */
};

/* To stop the reading, set *error and return false. */
typedef bool log_batch_visitor(const struct log_batch *batch, void *context, GError **error);

/* Visits the batches in order, until the input ends; "-" is standard input. A line that has come
 * from a slow pipe waits only a moment for others. False, with *error set, if the visitor stops or
 * the input is unreadable. */
bool log_input_read(const char *path, log_batch_visitor *visit, void *context, GError **error);
