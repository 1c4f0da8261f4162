/* Holds each quota against its orders, in small steps, while sales go on.
 *
 * Rules cannot scan, so the auditor reads a table's pages elsewhere and sends them in. Only their
 * row numbers count: the rows are fetched again, as they are now.
 *
 * Orders are counted from the newest down. Once the count has passed an order, the rules report
 * each change of its slot. So the tally is exact at every moment, with no snapshot to hold open.
 * The tally lives in memory, and a step is refused if a failed commit has spoiled it. */
#pragma once

#include "orders/order.h"
#include "orders/quota_news.h"

extern const struct feature audit_feature;

struct audit_request {
    struct request request;
    const GPtrArray *rows; /* a page of orders or of quotas, the newest first */

    int64_t newest_end;             /* set by audit_begin_command: all orders lie below it */
    struct quota_reading *readings; /* the sender's room for one of each quota */
};

struct quota_reading {
    bool exists;
    struct quota_level level;
    int64_t used;
    int64_t accounted; /* what `used` should be; only by audit_compare_command */
};

/* An audit is these, in this order. It needs every shard. A step that is refused as overloaded can
 * be sent again. */
extern const struct command_type audit_begin_command;
extern const struct command_type audit_count_command;   /* for each page of orders */
extern const struct command_type audit_compare_command; /* for each page of quotas */
extern const struct command_type audit_end_command;

/* Reads a page of quotas, and needs no audit. */
extern const struct command_type audit_read_command;

/* For the rules: the order has taken a slot (1), or has lost it or been deleted with it (-1). */
void audit_note_holder(struct batch *batch, const struct order *order, int64_t change);

/* For the rules: a message that has just been sent accounts for this many of the quota's slots. */
void audit_note_carried(struct batch *batch, const char *name, int64_t slot_count);
