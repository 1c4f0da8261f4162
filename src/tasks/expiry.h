/* Deletes a task that has been kept long enough, with its payload and its attempts. */
#pragma once

#include "model/command.h"

extern const struct command_type task_expiry;
