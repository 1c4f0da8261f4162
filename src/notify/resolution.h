/* A resolution goes where its alert went, and never overtakes it. */
#pragma once

#include "notify/outlet.h"

void resolution_fetch(struct batch *batch, const struct digest_entry *entry);

/* Whether the entry, which is due, belongs in a notification now; any but a resolution does. If
 * not, this has seen to it. Those that must wait longer share *deferred, which starts as NULL. */
bool resolution_admit(struct batch *batch, const struct digest_entry *entry,
                      struct digest **deferred);
