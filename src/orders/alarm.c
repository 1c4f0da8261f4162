#include "orders/alarm.h"

#include "base/container.h"
#include "orders/orders.h"

#define NUMBER_MASK ((INT64_C(1) << 53) - 1)

/* There can be millions, so this is packed to fit a 48-byte chunk of malloc's. */
struct alarm {
    struct timer timer;
    int64_t number : 54;
    unsigned shard : 6;
};

G_STATIC_ASSERT(sizeof(struct alarm) <= 40);

static guint alarm_hash(const void *alarm)
{
    return (guint)((const struct alarm *)alarm)->number;
}

static gboolean alarm_equal(const void *one, const void *other)
{
    return ((const struct alarm *)one)->number == ((const struct alarm *)other)->number;
}

static void alarm_free(void *alarm)
{
    timer_cancel(&((struct alarm *)alarm)->timer);
    g_free(alarm);
}

GHashTable *alarms_new(void)
{
    return g_hash_table_new_full(alarm_hash, alarm_equal, alarm_free, NULL);
}

static gboolean is_among(void *alarm, G_GNUC_UNUSED void *value, void *shards)
{
    return shards_contain(*(shard_set *)shards, ((struct alarm *)alarm)->shard);
}

void alarms_forget(GHashTable *alarms, shard_set shards)
{
    g_hash_table_foreach_remove(alarms, is_among, &shards);
}

static void ring(struct batch *batch, struct timer *timer)
{
    const struct alarm *alarm = CONTAINER_OF(timer, struct alarm, timer);
    struct wake *wake = batch_follow(batch, &order_wake_command, alarm->shard, sizeof *wake);
    wake->order_number = alarm->number;
}

static const struct timer_type alarm_timer = { .expire = ring };

void alarm_set(struct batch *batch, const struct row *order, int64_t due_ms)
{
    GHashTable *alarms = orders_of(batch)->alarms;
    struct alarm wanted = { .number = order->number & NUMBER_MASK,
                            .shard = (unsigned)order->shard % SHARD_COUNT };
    struct alarm *alarm = g_hash_table_lookup(alarms, &wanted);
    if (!alarm) {
        alarm = g_memdup2(&wanted, sizeof wanted);
        g_hash_table_add(alarms, alarm);
    }
    wheel_set(&batch->wheel, &alarm->timer, &alarm_timer, due_ms);
}

void alarm_clear(struct batch *batch, int64_t order_number)
{
    g_hash_table_remove(orders_of(batch)->alarms,
                        &(struct alarm){ .number = order_number & NUMBER_MASK });
}
