/* Plugs the rules of locks into an engine. */
#include "tasks/lock_control.h"
#include "tasks/lock_turns.h"

static void *state_new(G_GNUC_UNUSED const void *settings)
{
    return locks_new();
}

static void state_free(void *state)
{
    g_hash_table_unref(state);
}

static void load(struct batch *batch, G_GNUC_UNUSED const struct table *table, const void *row)
{
    lock_recover(batch, row);
}

static void forget(void *state, shard_set shards)
{
    locks_forget(state, shards);
}

static void drain(struct batch *batch)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, locks_of(batch));
    for (void *lock; g_hash_table_iter_next(&each, NULL, &lock);)
        lock_dismiss_waiters(batch, lock);
}

const struct feature locks_feature = {
    .tables = (const struct table *const[]){ &hold_table, &lock_release_table, NULL },
    .messages = (const struct message_type *const[]){ NULL },
    .state_new = state_new,
    .state_free = state_free,
    .load = load,
    .forget = forget,
    .drain = drain,
};
