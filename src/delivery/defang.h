/* Makes text from a log harmless where people read it. */
#pragma once

#include <glib.h>

/* What must stand for the character in a service's markup, or NULL if it can stand for itself. */
typedef const char *markup_escape(gunichar character);

/* Appends UTF-8 as a single line of at most `bytes_max`, without anything invisible. What is too
 * long ends in an ellipsis, and never inside a character or an escape. `escape` may be NULL. */
void defang_append_line(GString *out, const char *text, size_t bytes_max, markup_escape *escape);

/* The same, and with whatever a reader's program would take for a link or a mention broken up, as
 * in http[:]//example[.]com and [@]here. */
void defang_append(GString *out, const char *text, size_t bytes_max, markup_escape *escape);
