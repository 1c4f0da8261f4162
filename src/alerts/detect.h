/* Counts a group's hits, and opens and extends its alerts. */
#pragma once

#include "model/command.h"
#include "model/table.h"

extern const struct table window_table;
extern const struct message_type hits_message;
