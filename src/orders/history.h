/* The changes of an order's state. Each row is written once, and names the one before it. */
#pragma once

#include "orders/order.h"

struct order_change {
    struct row row;
    int64_t previous; /* a row; 0 for the second change, since the first has none */
    int64_t version;
    int64_t message_count; /* of the messages that came before it */
    int64_t at_ms;
    const char *state;
    const char *action;
    enum role role;
    const char *actor;   /* NULL for the server, and for an admin without a name */
    const char *comment; /* may be NULL */
};

extern const struct table order_change_table;

/* Records that the order has come to its present state and version. Only the action, the role, the
 * actor and the comment of `cause` are used. */
void history_add(struct batch *batch, struct order *order, const struct order_change *cause);

/* The change in that row; NULL for row 0. */
const struct order_change *history_get(struct batch *batch, int64_t row_number);

void history_fetch(struct batch *batch, const struct order *order);

/* Every change, the oldest first. The caller frees the array. */
GPtrArray *history_read(struct batch *batch, const struct order *order,
                        const struct order_flow *flow);

void history_write_json(GString *out, const struct order_change *change);
