/* Reads text as events and keeps them, for tests to look at. */
#pragma once

#include "base/arena.h"
#include "events/event_reader.h"

#define SAMPLE_NOW "2024-06-15T12:00:00Z"

/* A string literal with its NULs. */
#define SAMPLE_BYTES(literal) ((struct bytes){ (literal), sizeof(literal) - 1 })

/* Left out, the format is log lines, the zone UTC, and the time SAMPLE_NOW. */
struct sample_origin {
    enum event_format format;
    const char *sender;
    const char *zone;
    const char *now;
    const char *charset;
    const GPtrArray *decoders;
};

struct samples {
    struct event *events;
    size_t count;
    const char *json;  /* the events as they are written, one a line */
    const char *error; /* NULL unless the reading failed */
};

/* The result lives in `arena`. Fails the test if an event is not written as one line of JSON. */
struct samples samples_read(struct arena *arena, struct bytes text, struct sample_origin origin);

/* Fails the test unless the text is exactly one event. */
const struct event *sample_read(struct arena *arena, const char *text, struct sample_origin origin);

/* The same, for a log line from the default origin. */
const struct event *sample_line(struct arena *arena, const char *line);

/* Fails the test unless the event has the fields, which are written as "name=value". A name alone
 * is one that it must lack. */
#define SAMPLE_CHECK(event, ...) sample_check((event), (const char *const[]){ __VA_ARGS__, NULL })
void sample_check(const struct event *event, const char *const *fields);

/* The same for the event that a log line makes. */
#define SAMPLE_CHECK_LINE(line, ...) \
    sample_check_line((line), (const char *const[]){ __VA_ARGS__, NULL })
void sample_check_line(const char *line, const char *const *fields);
