/* The messages between an order's two parties. The order's row counts them, so a message gets its
 * number in the commit that stores it, and no reader can see a later one before an earlier. */
#pragma once

#include "orders/order.h"

struct chat_message {
    struct row row;
    const char *order_id;
    const char *seq; /* in decimal, since only text can be part of a key */
    enum role sender;
    int64_t sender_count; /* of its sender's messages, up to and with this one */
    int64_t at_ms;
    const char *content;
};

extern const struct table chat_table;

/* Like rows_find, this gives NULL both for no such message and for one that is not fetched yet. */
const struct chat_message *chat_find(struct batch *batch, const struct order *order, int64_t seq);

void chat_write_json(GString *out, const struct order *order, const struct chat_message *message);

/* Sets the time for a notice to a party who has unread messages, unless one is set. */
void chat_await_reader(const struct batch *batch, struct order *order,
                       const struct order_flow *flow, enum role reader);
