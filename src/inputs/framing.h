/* Splits a stream of syslog into messages, as RFC 6587 has it. The messages are the same wherever
 * the stream was cut into pieces. */
#pragma once

#include "base/bytes.h"

#include <glib.h>
#include <stdbool.h>

/* Each frame is counted ("11 <13>a\nhello") if it starts as the choice says, and else ends at a
 * trailer. A line that starts with a date has digits and a space too, hence the first. */
enum framing {
    FRAMING_AUTO,    /* digits, a space and "<"; LF or NUL */
    FRAMING_COUNTED, /* digits and a space; LF or NUL */
    FRAMING_LINES,   /* never; LF */
};

/* In the order of the enum, then NULL. */
extern const char *const framing_names[];

/* The message is not empty, and lasts until this returns. */
typedef void frame_visitor(struct bytes message, bool is_cut, void *context);

enum frame_part {
    FRAME_START,
    FRAME_COUNT,
    FRAME_AFTER_COUNT,
    FRAME_COUNTED,
    FRAME_LINE,
};

/* The caller sets the first four members, and zeroes the rest. */
struct framer {
    enum framing framing;
    size_t bytes_max; /* of a longer message, only this much is kept; at least 16 */
    frame_visitor *visit;
    void *context;

    enum frame_part part;
    size_t awaited_bytes;
    GString *held; /* what earlier pieces had of this frame; NULL between frames */
    bool is_cut;
};

void framer_feed(struct framer *framer, struct bytes piece);

/* Visits an unfinished frame, and frees what the framer holds. A sender that ends the stream itself
 * needs no last trailer; any other such frame is cut. */
void framer_end(struct framer *framer, bool is_senders_end);
