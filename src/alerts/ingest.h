/* Accepts a batch of events. One commit stores the text, the caller's key, and a message for each
 * group that has matches, so a batch counts once or not at all. */
#pragma once

#include "alerts/intake.h"
#include "model/idempotency.h"

extern const struct table event_batch_table;

/* Its shard is that of the idempotency key, or any without one. */
struct ingest_request {
    struct request request;
    struct event_origin origin;
    struct idempotency idempotency;
    struct intake intake;
    bool is_new; /* set by the rules: it was accepted now, and is no repeat */
};

extern const struct command_type ingest_command;
