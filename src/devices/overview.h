/* What the groups add up to, for the API and the metrics. Every shard must be serving. */
#pragma once

#include "devices/policy.h"

/* Puts `rollout` into an open object. */
void overview_put_rollout(GString *out, const struct batch *batch, const struct policy_head *head);
