#include "model/reminders.h"

#include "base/container.h"

struct reminder {
    struct timer timer;
    struct reminder_due due;
    GHashTable *owner;
};

static void reminder_free(void *reminder)
{
    timer_cancel(&((struct reminder *)reminder)->timer);
    g_free(reminder);
}

static void expire(struct batch *batch, struct timer *timer)
{
    struct reminder *reminder = CONTAINER_OF(timer, struct reminder, timer);
    struct reminder_due *due =
        batch_follow(batch, reminder->due.command.type, reminder->due.command.shard, sizeof *due);
    due->number = reminder->due.number;
    g_hash_table_remove(reminder->owner, &due->number);
}

void reminders_set(struct reminders *reminders, struct batch *batch, const struct row *row,
                   const struct command_type *type, int64_t due_ms)
{
    static const struct timer_type timer_type = { .expire = expire };

    GHashTable **owner = &reminders->by_number[row->shard];
    if (!*owner)
        *owner = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, reminder_free);

    struct reminder *reminder = g_new(struct reminder, 1);
    *reminder = (struct reminder){ .due = { { type, (unsigned)row->shard }, row->number },
                                   .owner = *owner };
    g_hash_table_replace(*owner, &reminder->due.number, reminder);
    wheel_set(&batch->wheel, &reminder->timer, &timer_type, due_ms);
}

void reminders_cancel(struct reminders *reminders, const struct row *row)
{
    if (reminders->by_number[row->shard])
        g_hash_table_remove(reminders->by_number[row->shard], &row->number);
}

void reminders_forget(struct reminders *reminders, shard_set shards)
{
    while (shards) {
        GHashTable **owner = &reminders->by_number[shards_pop(&shards)];
        g_clear_pointer(owner, g_hash_table_unref);
    }
}
