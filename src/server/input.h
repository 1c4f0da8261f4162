/* One input, as its source sees it. A source reads from a socket, a file or a program, and adds to
 * the input's feed while that has room. */
#pragma once

#include "events/event.h"
#include "server/feed.h"

#include <event2/event.h>

enum {
    SYSLOG_MESSAGE_BYTES_MAX = EVENT_LINE_BYTES_MAX + 1 /* with the CR of a CRLF */
};

/* What all inputs share. */
struct input_commons {
    struct event_base *loop;
    struct workers *file_readers;
    int64_t connection_count;
    int64_t connections_max;
};

struct input {
    struct input_commons *commons;
    const struct input_settings *settings; /* a reload replaces them, with some of the same name */
    struct feed *feed;
    void *source; /* NULL once it is closed */

    char *fault; /* why it cannot read, or NULL */
    int64_t dropped_count;
    int64_t connection_count;
};

struct source_kind {
    /* What goes wrong in any of these is the input's fault to show, and is tried again. */
    void *(*open)(struct input *input);

    /* Called a few times a second, and whenever the feed has made progress. */
    void (*poll)(void *source);

    /* Adds what would otherwise be lost to the feed, and frees the source. */
    void (*close)(void *source);

    bool has_position;
};

extern const struct source_kind udp_source;
extern const struct source_kind tcp_source;
extern const struct source_kind file_source;
extern const struct source_kind journal_source;

/* NULL says that the input reads again. Only a change is logged. */
void input_set_fault(struct input *input, const char *fault);

/* An event that waits to read from the input's port, not yet added; or NULL, with the fault set. */
struct event *input_open_port(struct input *input, event_callback_fn on_readable, void *source);

/* Frees the event, and closes its descriptor. */
void input_close_watch(struct event *watch);
