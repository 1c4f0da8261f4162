#include "alerts/feature.h"

#include "alerts/alert.h"
#include "alerts/bundle.h"
#include "alerts/detect.h"
#include "alerts/digest_collect.h"
#include "alerts/digest_flush.h"
#include "alerts/ingest.h"

struct alerts *alerts_of(const struct batch *batch)
{
    return batch_state(batch, &alerts_feature);
}

static void *state_new(const void *settings)
{
    struct alerts *alerts = g_new(struct alerts, 1);
    alerts->settings = settings;
    for (unsigned shard = 0; shard < SHARD_COUNT; shard++)
        list_init(&alerts->digest_timers[shard]);
    return alerts;
}

/* Windows are fetched by the batch that needs them. Only the digests' timers live in memory. */
static void load(struct batch *batch, G_GNUC_UNUSED const struct table *table, const void *row)
{
    digest_set_timer(batch, row);
}

static void forget(void *state, shard_set shards)
{
    struct alerts *alerts = state;
    while (shards)
        digest_free_timers(&alerts->digest_timers[shards_pop(&shards)]);
}

static void configure(struct batch *batch, const void *settings)
{
    alerts_of(batch)->settings = settings;
}

const struct feature alerts_feature = {
    .tables =
        (const struct table *const[]){ &input_mark_table, &idempotency_table, &window_table,
                                       &alert_table, &digest_table, &digest_entry_table, NULL },
    .messages =
        (const struct message_type *const[]){ &hits_message, &bundle_message, &digest_join_message,
                                              &digest_revise_message, NULL },
    .state_new = state_new,
    .state_free = g_free,
    .load = load,
    .forget = forget,
    .configure = configure,
};
