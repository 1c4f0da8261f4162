/* What the end of a program means for its task. */
#pragma once

#include "delivery/exec_guardian.h"

/* The verdict's text lives in the arena. */
struct verdict exec_verdict(const struct exec_report *report, const char *program,
                            struct arena *arena);
