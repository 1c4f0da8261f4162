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
