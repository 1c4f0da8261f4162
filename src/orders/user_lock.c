#include "orders/user_lock.h"

#include "base/container.h"
#include "base/hash.h"
#include "orders/orders.h"

/* The table is a set of the `pair` members, which spares it an array of values. */
struct user_lock {
    struct timer timer;
    uint8_t shard;
    char pair[];
};

/* A name has no control character, so a line feed keeps the two apart. */
struct pair {
    char text[2 * ORDER_NAME_BYTES_MAX + 2];
};

static void pair_init(struct pair *pair, const char *expert, const char *user)
{
    g_snprintf(pair->text, sizeof pair->text, "%s\n%s", expert, user);
}

static struct user_lock *lock_of(void *pair)
{
    return CONTAINER_OF(pair, struct user_lock, pair);
}

static void lock_free(void *pair)
{
    struct user_lock *lock = lock_of(pair);
    timer_cancel(&lock->timer);
    g_free(lock);
}

GHashTable *user_locks_new(void)
{
    return g_hash_table_new_full(hash_text, g_str_equal, lock_free, NULL);
}

static gboolean is_among(void *pair, G_GNUC_UNUSED void *value, void *shards)
{
    return shards_contain(*(shard_set *)shards, lock_of(pair)->shard);
}

void user_locks_forget(GHashTable *locks, shard_set shards)
{
    g_hash_table_foreach_remove(locks, is_among, &shards);
}

static void end_lock(struct batch *batch, struct timer *timer)
{
    g_hash_table_remove(orders_of(batch)->user_locks,
                        CONTAINER_OF(timer, struct user_lock, timer)->pair);
}

static const struct timer_type lock_timer = { .expire = end_lock, .ends_span = true };

void user_lock_set(struct batch *batch, const struct order *order)
{
    if (order->lock_ends_ms <= batch->now_ms)
        return;

    struct pair pair;
    pair_init(&pair, order->expert, order->user_name);
    size_t size = strlen(pair.text) + 1;
    struct user_lock *lock = g_malloc0(sizeof *lock + size);
    lock->shard = (uint8_t)order->row.shard;
    memcpy(lock->pair, pair.text, size);
    g_hash_table_add(orders_of(batch)->user_locks, lock->pair);

    /* If the clock was set back, the stored end may lie further off than the lock's length. */
    int64_t length_ms = order->lock_ends_ms - order->created_ms;
    wheel_set(&batch->wheel, &lock->timer, &lock_timer,
              MIN(order->lock_ends_ms, batch->now_ms + length_ms));
}

/* Timers run after a batch's requests, so a lock can still be there when its time is up. */
bool user_lock_is_held(const struct batch *batch, const char *expert, const char *user)
{
    struct pair pair;
    pair_init(&pair, expert, user);
    void *found = g_hash_table_lookup(orders_of(batch)->user_locks, pair.text);
    return found && lock_of(found)->timer.due_ms > batch->now_ms;
}
