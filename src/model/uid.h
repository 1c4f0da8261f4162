/* The ids that the server makes, such as 2a-1f4-9c41d07be3.
 *
 * An id names a shard and a row, so it needs no index. Its random end keeps it apart from any id
 * that a caller chose, and from those of another store or of a restored backup. */
#pragma once

#include "base/rng.h"
#include "model/table.h"

struct uid {
    char text[sizeof "3f-1fffffffffffff-ffffffffff"];
};

int64_t uid_new_nonce(struct rng *rng);
struct uid uid_format(const struct row *row, int64_t nonce);

/* The shard that the id names; any for an id of another form. */
unsigned uid_shard(const char *id);

/* The number of the row that has this id if any has; 0 for an id of another form. */
int64_t uid_row_number(const char *id);

/* Whether it is the id of this row. */
bool uid_names(const char *id, const struct row *row, int64_t nonce);
