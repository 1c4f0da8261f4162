/* How an expert takes an open order, whose shard is not that of the expert's quota.
 *
 *     the order's shard                        the quota's shard
 *     the bid waits in line   ──slot_ask──►    takes a slot, if there is one
 *     takes the action, or    ◄─slot_offer──
 *     gives the slot back     ─quota_adjust─►
 *
 * Only the order's shard decides, and it answers in the commit that does. A slot is always in
 * exactly one place: the quota, a stored message, or the order. The line is not stored, so after a
 * crash an offer finds no bid and goes back.
 *
 * Only the first in line asks for a slot. So the first expert who has one wins, and the others
 * never hold a slot that a booking could have had. */
#pragma once

#include "orders/requests.h"

/* For an action that needs a slot, on an order that has been fetched whole. */
void bid_join(struct batch *batch, struct action_request *bid);

extern const struct message_type slot_ask_message;
extern const struct message_type slot_offer_message;
