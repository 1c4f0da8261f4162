/* The checks on a flow as a whole. */
#pragma once

#include "orders/order_flow.h"
#include "server/config_value.h"

/* For a flow of up to 64 states that has just been read from `value`. */
bool config_flow_check(const struct config_value *value, const struct order_flow *flow);
