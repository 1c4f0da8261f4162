/* Retention's deletion of an order, with all that belongs to it. */
#pragma once

#include "model/command.h"

extern const struct command_type order_expiry;
