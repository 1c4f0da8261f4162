#include "orders/watch.h"

#include "base/container.h"
#include "base/json_write.h"
#include "orders/chat.h"
#include "orders/order_json.h"
#include "orders/orders.h"
#include "orders/waiting.h"

#include <inttypes.h>

enum {
    PAGE_EVENTS_MAX = 32
};

static const struct problem problem_too_many = { STATUS_TOO_MANY_REQUESTS, "TOO_MANY_STREAMS" };

static int64_t last_position(const struct order *order)
{
    return order->version + order_message_count(order);
}

static int64_t position_of(const struct order_change *change)
{
    return change->version + change->message_count;
}

/* How many of the events up to that position are changes. */
static int64_t count_changes(struct batch *batch, const struct order *order, int64_t position)
{
    const struct order_change *change = history_get(batch, order->last_change);
    while (change && position_of(change) > position)
        change = history_get(batch, change->previous);
    return change ? change->version : MIN(position, 1);
}

static void fetch_watch(struct batch *batch, void *command)
{
    const struct watch_request *watch = command;
    const struct order *order = dossier_fetch(batch, watch->ask.id);
    if (!order)
        return;

    size_t miss_count = batch->rows.miss_count;
    history_fetch(batch, order);
    if (batch->rows.miss_count != miss_count)
        return;

    int64_t seq = watch->position - count_changes(batch, order, watch->position);
    for (int64_t i = 1; i <= PAGE_EVENTS_MAX; i++)
        chat_find(batch, order, seq + i);
}

/* `json` has no line end in it, since those are escaped. */
static void put_event(GString *out, const char *name, const GString *json)
{
    g_string_append_printf(out, "event: %s\ndata: %s\n\n", name, json->str);
}

static void put_events(GString *out, struct batch *batch, struct watch_request *watch,
                       const struct dossier *dossier)
{
    const struct order *order = dossier->order;
    g_autoptr(GPtrArray) history = history_read(batch, order, dossier->flow);
    int64_t change_count = count_changes(batch, order, watch->position);
    int64_t end = MIN(watch->position + PAGE_EVENTS_MAX, last_position(order));
    while (watch->position < end) {
        int64_t position = ++watch->position;
        g_autoptr(GString) json = g_string_new(NULL);
        bool is_change =
            change_count < history->len && position_of(history->pdata[change_count]) == position;
        const struct chat_message *message =
            is_change ? NULL : chat_find(batch, order, position - change_count);
        if (is_change)
            history_write_json(json, history->pdata[change_count++]);
        else if (message)
            chat_write_json(json, order, message);
        else
            continue;
        g_string_append_printf(out, "id: %" PRId64 "\n", position);
        put_event(out, is_change ? "change" : "message", json);
    }
}

static bool has_new_receipts(const struct watch_request *watch, const struct order *order)
{
    return watch->read_seqs[ROLE_USER] != order->parties[ROLE_USER].read_seq ||
           watch->read_seqs[ROLE_EXPERT] != order->parties[ROLE_EXPERT].read_seq;
}

/* Only the latest receipts matter, so they have no position. */
static void put_receipts(GString *out, struct watch_request *watch, const struct order *order)
{
    g_autoptr(GString) json = g_string_new(NULL);
    json_begin_object(json, NULL);
    order_json_put_receipts(json, order);
    json_end_object(json);
    put_event(out, "receipt", json);
    for (enum role party = 0; party <= ROLE_EXPERT; party++)
        watch->read_seqs[party] = order->parties[party].read_seq;
}

static void end_wait(struct batch *batch, struct timer *timer)
{
    struct order_request *ask = CONTAINER_OF(timer, struct order_request, wait_timer);
    waiting_leave(orders_of(batch)->watches, ask);
    batch_answer(batch, &ask->request, STATUS_OK);
}

static const struct timer_type wait_timer = { .expire = end_wait, .ends_span = true };

static void answer_events(struct batch *batch, struct watch_request *watch,
                          const struct dossier *dossier)
{
    GString *out = batch_answer(batch, &watch->ask.request, STATUS_OK);
    put_events(out, batch, watch, dossier);
    if (watch->position == last_position(dossier->order) && has_new_receipts(watch, dossier->order))
        put_receipts(out, watch, dossier->order);
}

static bool should_wait(const struct batch *batch, const struct watch_request *watch,
                        const struct order *order)
{
    return watch->position == last_position(order) && !has_new_receipts(watch, order) &&
           watch->wait_ms > 0 && !batch->is_draining &&
           !atomic_load(&watch->ask.request.is_abandoned);
}

static void apply_watch(struct batch *batch, void *command)
{
    struct watch_request *watch = command;
    struct request *request = &watch->ask.request;
    struct dossier dossier;
    if (!dossier_require_own(batch, &watch->ask, &dossier))
        return;

    GHashTable *watches = orders_of(batch)->watches;
    if (watch->position > last_position(dossier.order))
        batch_refuse(batch, request, &problem_invalid_field,
                     "'Last-Event-ID' or 'after' is past the order's last event, %" PRId64 ".",
                     last_position(dossier.order));
    else if (waiting_count_by_actor(watches, watch->ask.id, watch->ask.actor) >= ORDER_WATCHES_MAX)
        batch_refuse(batch, request, &problem_too_many,
                     "You have %d streams of this order already.", ORDER_WATCHES_MAX);
    else if (should_wait(batch, watch, dossier.order))
        waiting_join(batch, watches, &watch->ask, &wait_timer, watch->wait_ms);
    else
        answer_events(batch, watch, &dossier);
}

const struct command_type order_watch_command = { fetch_watch, apply_watch };

/* Puts a watch to the rules again. */
struct second_look {
    struct command command;
    struct order_request *watch;
};

static void fetch_second_look(struct batch *batch, void *command)
{
    fetch_watch(batch, ((struct second_look *)command)->watch);
}

static void apply_second_look(struct batch *batch, void *command)
{
    apply_watch(batch, ((struct second_look *)command)->watch);
}

void watch_wake_all(struct batch *batch, const struct order *order)
{
    static const struct command_type type = { fetch_second_look, apply_second_look };
    GHashTable *watches = orders_of(batch)->watches;
    struct uid id = order_id(order);
    for (struct order_request *watch; (watch = waiting_first(watches, id.text));) {
        waiting_leave(watches, watch);
        struct second_look *look =
            batch_follow(batch, &type, (unsigned)order->row.shard, sizeof *look);
        look->watch = watch;
    }
}
