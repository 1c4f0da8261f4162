#include "orders/audit.h"

#include "base/hash.h"

struct tally {
    int64_t held; /* by orders that have been counted */

    /* By messages of that batch. The next one receives them before anything else. */
    int64_t carried;
    int64_t carried_serial;
};

struct audit {
    GHashTable *tallies;  /* a quota's name -> struct tally; NULL between audits */
    int64_t counted_from; /* orders from this row on are in the tallies */
};

static void *state_new(G_GNUC_UNUSED const void *settings)
{
    return g_new0(struct audit, 1);
}

static void forget(void *state, G_GNUC_UNUSED shard_set shards)
{
    g_clear_pointer(&((struct audit *)state)->tallies, g_hash_table_unref);
}

static void state_free(void *state)
{
    forget(state, SHARDS_ALL);
    g_free(state);
}

const struct feature audit_feature = {
    .tables = (const struct table *const[]){ NULL },
    .messages = (const struct message_type *const[]){ NULL },
    .state_new = state_new,
    .state_free = state_free,
    .forget = forget,
};

static struct audit *audit_of(const struct batch *batch)
{
    return batch_state(batch, &audit_feature);
}

static struct tally *tally_of(const struct batch *batch, const char *name)
{
    GHashTable *tallies = audit_of(batch)->tallies;
    struct tally *tally = g_hash_table_lookup(tallies, name);
    if (!tally) {
        tally = g_new0(struct tally, 1);
        g_hash_table_insert(tallies, g_strdup(name), tally);
    }
    if (tally->carried_serial != batch->serial)
        *tally = (struct tally){ .held = tally->held, .carried_serial = batch->serial };
    return tally;
}

void audit_note_holder(struct batch *batch, const struct order *order, int64_t change)
{
    const struct audit *audit = audit_of(batch);
    if (audit->tallies && order->expert && order->row.number >= audit->counted_from)
        tally_of(batch, order->expert)->held += change;
}

void audit_note_carried(struct batch *batch, const char *name, int64_t slot_count)
{
    if (audit_of(batch)->tallies)
        tally_of(batch, name)->carried += slot_count;
}

static bool require_all_shards(struct batch *batch, struct audit_request *ask)
{
    if (batch->serving != SHARDS_ALL)
        batch_refuse(batch, &ask->request, &problem_store_unavailable,
                     "The store is still being loaded.");
    return batch->serving == SHARDS_ALL;
}

static bool require_audit(struct batch *batch, struct audit_request *ask)
{
    if (!audit_of(batch)->tallies)
        batch_refuse(batch, &ask->request, &problem_store_unavailable,
                     "The store failed during the audit.");
    return audit_of(batch)->tallies != NULL;
}

static void apply_begin(struct batch *batch, void *command)
{
    struct audit_request *ask = command;
    struct audit *audit = audit_of(batch);
    if (!require_all_shards(batch, ask))
        return;

    forget(audit, SHARDS_ALL);
    audit->tallies = g_hash_table_new_full(hash_text, g_str_equal, g_free, g_free);
    audit->counted_from = ask->newest_end = rows_new_number(&batch->rows);
    batch_answer(batch, &ask->request, STATUS_OK);
}

static int64_t number_at(const struct audit_request *ask, guint index)
{
    return ((const struct row *)ask->rows->pdata[index])->number;
}

static void fetch_orders(struct batch *batch, void *command)
{
    const struct audit_request *ask = command;
    for (guint i = 0; i < ask->rows->len; i++)
        rows_get(&batch->rows, &order_table, number_at(ask, i));
}

static void apply_count(struct batch *batch, void *command)
{
    struct audit_request *ask = command;
    if (!require_audit(batch, ask))
        return;

    for (guint i = 0; i < ask->rows->len; i++) {
        const struct order *order = rows_get(&batch->rows, &order_table, number_at(ask, i));
        audit_of(batch)->counted_from = number_at(ask, i);
        if (order && order->holds_slot)
            audit_note_holder(batch, order, 1);
    }
    batch_answer(batch, &ask->request, STATUS_OK);
}

static void fetch_quotas(struct batch *batch, void *command)
{
    const struct audit_request *ask = command;
    for (guint i = 0; i < ask->rows->len; i++)
        rows_get(&batch->rows, &quota_table, number_at(ask, i));
}

static void read_quotas(struct batch *batch, struct audit_request *ask, bool has_tallies)
{
    for (guint i = 0; i < ask->rows->len; i++) {
        const struct quota *quota = rows_get(&batch->rows, &quota_table, number_at(ask, i));
        struct quota_reading *reading = &ask->readings[i];
        *reading = (struct quota_reading){ 0 };
        if (!quota)
            continue;

        *reading = (struct quota_reading){ true, quota_level_of(quota), quota->used, quota->used };
        if (has_tallies) {
            const struct tally *tally = tally_of(batch, quota->name);
            reading->accounted = quota->retired + tally->held + tally->carried;
        }
    }
    batch_answer(batch, &ask->request, STATUS_OK);
}

static void apply_read(struct batch *batch, void *command)
{
    if (require_all_shards(batch, command))
        read_quotas(batch, command, false);
}

struct comparison {
    struct command command;
    struct audit_request *ask;
};

static void conclude_comparison(struct batch *batch, void *command)
{
    struct audit_request *ask = ((struct comparison *)command)->ask;
    if (!require_audit(batch, ask))
        return;
    if (batch->has_unread_messages)
        batch_refuse(batch, &ask->request, &problem_overloaded,
                     "Too many messages are on their way between shards.");
    else
        read_quotas(batch, ask, true);
}

/* A slot that an order gives back reaches its quota a round later, so this waits for the last. */
static void apply_compare(struct batch *batch, void *command)
{
    static const struct command_type type = { .apply = conclude_comparison };
    struct audit_request *ask = command;
    struct comparison *comparison =
        batch_follow_last(batch, &type, ask->request.command.shard, sizeof *comparison);
    comparison->ask = ask;
}

static void apply_end(struct batch *batch, void *command)
{
    forget(audit_of(batch), SHARDS_ALL);
    batch_answer(batch, command, STATUS_OK);
}

const struct command_type audit_begin_command = { .apply = apply_begin };
const struct command_type audit_count_command = { fetch_orders, apply_count };
const struct command_type audit_compare_command = { fetch_quotas, apply_compare };
const struct command_type audit_end_command = { .apply = apply_end };
const struct command_type audit_read_command = { fetch_quotas, apply_read };
