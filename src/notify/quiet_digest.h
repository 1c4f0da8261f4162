/* Remembers when a group was last notified, for as long as its channel's `every` lasts. */
#pragma once

#include "notify/digest_entry.h"

extern const struct table quiet_digest_table;

/* When the entry's group may be notified again; 0 for at any time. Also serves as the fetch. */
int64_t quiet_digest_until_ms(struct batch *batch, const struct digest_entry *entry);

/* The entry is going out now. */
void quiet_digest_begin(struct batch *batch, const struct digest_entry *entry);
