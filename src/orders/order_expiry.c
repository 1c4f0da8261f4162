#include "orders/order_expiry.h"

#include "orders/audit.h"
#include "orders/chat.h"
#include "orders/history.h"
#include "orders/quota.h"

enum {
    /* Of changes, and of messages. An order with more loses as many again in the next step. */
    ROWS_PER_STEP = 16,

    /* The expiry of an order that is partly gone, which no step of the clock brings back. */
    LONG_AGO_MS = 1,
};

static void fetch_expiry(struct batch *batch, void *command)
{
    const struct order *order = ((struct expiry *)command)->row;
    int64_t change_row = order->last_change;
    for (int64_t i = 0; i < ROWS_PER_STEP; i++) {
        const struct order_change *change = history_get(batch, change_row);
        change_row = change ? change->previous : 0;
        chat_find(batch, order, order_message_count(order) - i);
    }
}

static void delete_last_change(struct batch *batch, struct order *order)
{
    const struct order_change *change = history_get(batch, order->last_change);
    order->last_change = change ? change->previous : 0;
    if (change)
        rows_delete(&batch->rows, change);
}

static void delete_last_message(struct batch *batch, struct order *order)
{
    const struct chat_message *message = chat_find(batch, order, order_message_count(order));
    if (message)
        rows_delete(&batch->rows, message);
    if (order_message_count(order) > 0)
        order->parties[order->parties[ROLE_USER].sent_count > 0 ? ROLE_USER : ROLE_EXPERT]
            .sent_count--;
}

static void apply_expiry(struct batch *batch, void *command)
{
    struct order *order = rows_change(&batch->rows, ((struct expiry *)command)->row);
    order->row.expires_ms = LONG_AGO_MS;
    for (int i = 0; i < ROWS_PER_STEP; i++) {
        delete_last_change(batch, order);
        delete_last_message(batch, order);
    }
    if (order->last_change != 0 || order_message_count(order) > 0)
        return;

    audit_note_holder(batch, order, -order->holds_slot);
    if (order->holds_slot)
        quota_adjust(batch, (unsigned)order->row.shard, order->expert,
                     (struct quota_adjustment){ .retired = 1 });
    order_document_delete(batch, order->payload_row);
    order_document_delete(batch, order->deliverable_row);
    rows_delete(&batch->rows, order);
}

const struct command_type order_expiry = { fetch_expiry, apply_expiry };
