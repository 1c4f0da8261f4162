/* What the routes of orders and of their messages share. */
#pragma once

#include "orders/requests.h"
#include "server/call.h"

/* Each of these that fails leaves its refusal in the call's answer. */

/* An actor's token speaks for that actor alone, who is also meant if the body names nobody. */
bool api_settle_actor(struct call *call, const char *field, const char **actor, bool is_required);

/* An actor's tokens have keys of their own, so that no browser can use up another's. */
bool api_read_idempotency(struct call *call, struct idempotency *idempotency);

/* Reads a query parameter or a header that is a count. `text` may be NULL to keep the default. */
bool api_read_count(struct call *call, const char *what, const char *text, int64_t *count);

/* For the order in the call's path. Ends the call. */
void api_submit_for_order(struct call *call, struct order_request *ask,
                          const struct command_type *type);
