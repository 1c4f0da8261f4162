/* Renewing, releasing and looking at a lock. */
#pragma once

#include "model/table.h"

/* The holds that were released lately, which tell a repeated release from a stale one. */
extern const struct table lock_release_table;
