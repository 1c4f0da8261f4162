/* An order as it is stored.
 *
 * A claim appends this one row. Its first change and its user's lock are read from it, and what is
 * large or rare has tables of its own. */
#pragma once

#include "model/uid.h"
#include "orders/order_flow.h"

/* One party's side of the messages. */
struct party {
    int64_t sent_count;
    int64_t read_seq;   /* it has read every message up to this one */
    int64_t read_count; /* how many of those came from the other party */
    int64_t notice_ms;  /* when it is told of those that it has not read; 0 if it is not */
};

/* The row is live until the order has ended, and has no time left to wake at. */
struct order {
    struct row row;
    int64_t nonce;
    const char *flow;
    int64_t flow_row;
    const char *user_name;
    const char *expert; /* NULL while the order is open */
    const char *state;
    int64_t version;
    int64_t was_open;
    int64_t holds_slot;
    int64_t created_ms;
    int64_t lock_ends_ms; /* 0 for none */
    int64_t timeout_ms;   /* when its state's time is up; 0 for never */
    int64_t ended_ms;
    int64_t last_change; /* each of these three is a row, or 0 */
    int64_t payload_row;
    int64_t deliverable_row;
    int64_t rating; /* 0 for none */
    struct party parties[PARTY_COUNT];
};

extern const struct table order_table;
extern const struct table order_document_table;

/* Like rows_get, this gives NULL both for no such order and for one that is not fetched yet. */
const struct order *order_find(struct batch *batch, const char *id);

static inline struct uid order_id(const struct order *order)
{
    return uid_format(&order->row, order->nonce);
}

/* False if the actor, which may be NULL, is neither its user nor its expert. */
bool order_role_of(const struct order *order, const char *actor, enum role *role);

/* NULL for the expert of an open order. */
static inline const char *order_party_name(const struct order *order, enum role party)
{
    return party == ROLE_USER ? order->user_name : order->expert;
}

static inline enum role other_party(enum role party)
{
    return party == ROLE_USER ? ROLE_EXPERT : ROLE_USER;
}

static inline int64_t order_message_count(const struct order *order)
{
    return order->parties[ROLE_USER].sent_count + order->parties[ROLE_EXPERT].sent_count;
}

static inline int64_t order_unread_count(const struct order *order, enum role party)
{
    return order->parties[other_party(party)].sent_count - order->parties[party].read_count;
}

/* A document is a payload or a deliverable. Row 0 is none, and reads as NULL. */
int64_t order_document_add(struct batch *batch, unsigned shard, const char *json);
const char *order_document(struct batch *batch, int64_t row_number);
void order_document_delete(struct batch *batch, int64_t row_number);
