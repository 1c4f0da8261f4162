/* Text that is safe to print, whoever wrote it. */
#pragma once

#include "base/bytes.h"

#include <glib.h>

/* Appends the text as UTF-8 that stays on its line and gives a terminal no orders. Characters that
 * would, such as ESC, and bytes that are not UTF-8, are spelled out: \n, \u001b, \xff. */
void terminal_append(GString *out, struct bytes text);

/* The same for a JSON document, which stays the same JSON. */
void terminal_append_json(GString *out, struct bytes json);

/* How many columns a terminal gives to what terminal_append has written. */
size_t terminal_width(const char *text);

/* Cuts such text to a width, and marks the cut. */
void terminal_clip(GString *text, size_t width_max);
