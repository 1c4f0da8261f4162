/* What the commands that show events share. */
#pragma once

#include "cli/view.h"

extern const struct item event_columns[];
