#include "tasks/lock.h"

#include "base/hash.h"

static const struct column columns[] = {
    ROW_COLUMNS,
    COLUMN(struct hold, name, COLUMN_TEXT),
    COLUMN(struct hold, owner, COLUMN_TEXT),
    COLUMN(struct hold, token, COLUMN_TEXT),
    COLUMN(struct hold, fence, COLUMN_INTEGER),
    COLUMN(struct hold, acquired_ms, COLUMN_TIME),
    COLUMN(struct hold, ttl_ms, COLUMN_INTEGER),
    COLUMN(struct hold, ends_ms, COLUMN_TIME),
    COLUMN(struct hold, idempotency_key, COLUMN_TEXT),
    COLUMN(struct hold, fingerprint, COLUMN_INTEGER),
};

const struct table hold_table = {
    .name = "locks",
    TABLE_SHAPE(struct hold, columns),
    .is_loaded = true,
};

void lock_stop_waiting(struct acquire_request *waiter)
{
    list_remove(&waiter->lock_link);
    timer_cancel(&waiter->wait_timer);
}

static void lock_free(void *data)
{
    struct lock *lock = data;
    while (!list_is_empty(&lock->waiters))
        lock_stop_waiting(lock_waiter_of(lock->waiters.next));
    timer_cancel(&lock->timer);
    g_free((char *)lock->hold.name);
    g_free((char *)lock->hold.owner);
    g_free((char *)lock->hold.token);
    g_free((char *)lock->hold.idempotency_key);
    g_free(lock);
}

GHashTable *locks_new(void)
{
    return g_hash_table_new_full(hash_text, g_str_equal, NULL, lock_free);
}

GHashTable *locks_of(const struct batch *batch)
{
    return batch_state(batch, &locks_feature);
}

void locks_forget(GHashTable *locks, shard_set shards)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, locks);
    for (void *lock; g_hash_table_iter_next(&each, NULL, &lock);)
        if (shards_contain(shards, (unsigned)((struct lock *)lock)->hold.row.shard))
            g_hash_table_iter_remove(&each);
}

struct lock *lock_new(GHashTable *locks, const struct hold *hold)
{
    struct lock *lock = g_new0(struct lock, 1);
    lock->hold = *hold;
    lock->hold.name = g_strdup(hold->name);
    lock->hold.owner = g_strdup(hold->owner);
    lock->hold.token = g_strdup(hold->token);
    lock->hold.idempotency_key = g_strdup(hold->idempotency_key);
    list_init(&lock->waiters);
    g_hash_table_replace(locks, (char *)lock->hold.name, lock);
    return lock;
}

/* An update would have to fetch the old row first, and a new row costs the store no more. */
void lock_save(struct batch *batch, struct lock *lock)
{
    struct row *row = &lock->hold.row;
    if (row->number != 0)
        rows_delete_number(&batch->rows, &hold_table, row->number);
    row->number = rows_new_number(&batch->rows);
    rows_insert(&batch->rows, &hold_table, &lock->hold);
}

void lock_delete(struct batch *batch, struct lock *lock)
{
    g_assert(list_is_empty(&lock->waiters));
    rows_delete_number(&batch->rows, &hold_table, lock->hold.row.number);
    g_hash_table_remove(locks_of(batch), lock->hold.name);
}
