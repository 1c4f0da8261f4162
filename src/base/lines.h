/* Splits text into lines, which end in LF, CRLF or a lone CR. */
#pragma once

#include "base/bytes.h"

#include <stdbool.h>

struct lines {
    struct bytes rest;
    const char *line_feed; /* the next one, or the end; kept so that no byte is searched twice */
};

struct lines lines_of(struct bytes text);

/* Takes the next line, and gives it without its end. False if no line end is left; `rest` is
 * then the unfinished line, if there is one. */
bool lines_take_finished(struct lines *lines, struct bytes *line);

/* The same for a text that is complete, and so needs no line end after its last line. */
bool lines_take(struct lines *lines, struct bytes *line);
