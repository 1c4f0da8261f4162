/* Plugs the rules of policies into an engine. */
#include "devices/policy.h"
#include "devices/policy_poll.h"

static void *state_new(G_GNUC_UNUSED const void *settings)
{
    return policies_new();
}

static void state_free(void *state)
{
    policies_free(state);
}

static void load(struct batch *batch, G_GNUC_UNUSED const struct table *table, const void *row)
{
    policy_head_add(policies_of(batch), row);
}

static void forget(void *state, shard_set shards)
{
    struct policies *policies = state;
    policy_polls_forget(policies, shards);
    if (shards_contain(shards, POLICIES_SHARD)) {
        g_hash_table_remove_all(policies->by_group);
        g_hash_table_remove_all(policies->by_name);
    }
}

/* A commit that seemed to fail may have made a version after all. */
static void start(struct batch *batch, unsigned shard)
{
    if (shard == POLICIES_SHARD)
        policy_polls_stir_all(batch);
}

const struct feature policies_feature = {
    .tables = (const struct table *const[]){ &policy_table, &policy_version_table, NULL },
    .messages = (const struct message_type *const[]){ NULL },
    .state_new = state_new,
    .state_free = state_free,
    .load = load,
    .forget = forget,
    .start = start,
    .drain = policy_polls_dismiss,
};
