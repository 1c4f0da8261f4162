/* Text that is safe to print, whoever wrote it. */
#pragma once

#include "base/bytes.h"

#include <glib.h>

/* Appends the text as UTF-8 that stays on its line and gives a terminal no orders. Characters that
 * would, such as ESC, and bytes that are not UTF-8, are spelled out: \n, \u001b, \xff. */
void terminal_append(GString *out, struct bytes text);
