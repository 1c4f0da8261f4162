#include "orders/chat.h"

#include "base/json_write.h"
#include "orders/order_json.h"
#include "orders/orders.h"

#include <inttypes.h>

static const struct problem problem_too_many = { STATUS_TOO_MANY_REQUESTS, "TOO_MANY_MESSAGES" };

static const struct column columns[] = {
    ROW_COLUMNS,
    COLUMN(struct chat_message, order_id, COLUMN_TEXT, .is_key = true),
    COLUMN(struct chat_message, seq, COLUMN_TEXT, .is_key = true),
    COLUMN(struct chat_message, sender, COLUMN_CHOICE, .choices = role_names),
    COLUMN(struct chat_message, sender_count, COLUMN_INTEGER),
    COLUMN(struct chat_message, at_ms, COLUMN_TIME),
    COLUMN(struct chat_message, content, COLUMN_TEXT),
};

const struct table chat_table = {
    .name = "order_messages",
    TABLE_SHAPE(struct chat_message, columns),
};

const struct chat_message *chat_find(struct batch *batch, const struct order *order, int64_t seq)
{
    if (seq < 1 || seq > order_message_count(order))
        return NULL;

    struct uid id = order_id(order);
    char digits[sizeof "9223372036854775807"];
    g_snprintf(digits, sizeof digits, "%" PRId64, seq);
    return rows_find(&batch->rows, &chat_table, &(struct key){ { id.text, digits } });
}

void chat_write_json(GString *out, const struct order *order, const struct chat_message *message)
{
    json_begin_object(out, NULL);
    json_put_raw(out, "seq", message->seq);
    json_put_text(out, "actor", order_party_name(order, message->sender));
    json_put_text(out, "text", message->content);
    json_put_time(out, "at", message->at_ms);
    json_end_object(out);
}

void chat_await_reader(const struct batch *batch, struct order *order,
                       const struct order_flow *flow, enum role reader)
{
    int64_t *notice_ms = &order->parties[reader].notice_ms;
    if (*notice_ms == 0 && *flow->publish && order_party_name(order, reader) &&
        order_unread_count(order, reader) > 0)
        *notice_ms = batch->now_ms + orders_of(batch)->settings->unread_after_ms;
}

static enum role role_of(const struct chat_request *chat, const struct order *order)
{
    enum role role = ROLE_USER;
    order_role_of(order, chat->ask.actor, &role);
    return role;
}

static struct idempotency idempotency_of(struct batch *batch, const struct chat_request *chat)
{
    struct idempotency idempotency = chat->idempotency;
    if (idempotency.key)
        idempotency.scope = arena_printf(&batch->arena, "/v1/orders/%s/messages", chat->ask.id);
    return idempotency;
}

static void fetch_post(struct batch *batch, void *command)
{
    const struct chat_request *post = command;
    struct idempotency idempotency = idempotency_of(batch, post);
    idempotency_fetch(batch, &idempotency);
    dossier_fetch(batch, post->ask.id);
}

static void add_message(struct batch *batch, const struct chat_request *post,
                        const struct dossier *dossier)
{
    struct order *order = rows_change(&batch->rows, dossier->order);
    enum role sender = role_of(post, order);
    order->parties[sender].sent_count++;
    struct chat_message message = {
        .row = { rows_new_number(&batch->rows), order->row.shard },
        .order_id = post->ask.id,
        .seq = arena_printf(&batch->arena, "%" PRId64, order_message_count(order)),
        .sender = sender,
        .sender_count = order->parties[sender].sent_count,
        .at_ms = batch->now_ms,
        .content = post->text,
    };
    rows_insert(&batch->rows, &chat_table, &message);
    chat_await_reader(batch, order, dossier->flow, other_party(sender));
    order_settle(batch, order);
    orders_of(batch)->message_count++;
}

static void apply_post(struct batch *batch, void *command)
{
    struct chat_request *post = command;
    struct request *request = &post->ask.request;
    struct idempotency idempotency = idempotency_of(batch, post);
    struct dossier dossier;
    if (!dossier_require_own(batch, &post->ask, &dossier) ||
        idempotency_replay(batch, &idempotency, request))
        return;
    if (order_message_count(dossier.order) >= CHAT_MESSAGES_MAX) {
        batch_refuse(batch, request, &problem_too_many, "The order has %d messages already.",
                     CHAT_MESSAGES_MAX);
        return;
    }
    add_message(batch, post, &dossier);

    GString *out = batch_answer(batch, request, STATUS_CREATED);
    json_begin_object(out, NULL);
    json_put_integer(out, "seq", order_message_count(dossier.order));
    json_end_object(out);
    idempotency_record(batch, &idempotency, request);
}

static int64_t last_of_page(const struct chat_request *list, const struct order *order)
{
    return MIN(list->seq + list->limit, order_message_count(order));
}

static void fetch_list(struct batch *batch, void *command)
{
    const struct chat_request *list = command;
    const struct order *order = dossier_fetch(batch, list->ask.id);
    for (int64_t seq = list->seq + 1; order && seq <= last_of_page(list, order); seq++)
        chat_find(batch, order, seq);
}

static void apply_list(struct batch *batch, void *command)
{
    struct chat_request *list = command;
    struct dossier dossier;
    if (!dossier_require_own(batch, &list->ask, &dossier))
        return;

    const struct order *order = dossier.order;
    GString *out = batch_answer(batch, &list->ask.request, STATUS_OK);
    json_begin_object(out, NULL);
    json_begin_array(out, "messages");
    for (int64_t seq = list->seq + 1; seq <= last_of_page(list, order); seq++) {
        const struct chat_message *message = chat_find(batch, order, seq);
        if (message)
            chat_write_json(out, order, message);
    }
    json_end_array(out);
    json_put_integer(out, "last_seq", order_message_count(order));
    order_json_put_receipts(out, order);
    json_end_object(out);
}

static void fetch_read(struct batch *batch, void *command)
{
    const struct chat_request *receipt = command;
    const struct order *order = dossier_fetch(batch, receipt->ask.id);
    if (order)
        chat_find(batch, order, receipt->seq);
}

/* A reader who has left some unread was there just now, so the wait for a notice begins anew. */
static void mark_read(struct batch *batch, const struct chat_request *receipt,
                      const struct dossier *dossier, const struct chat_message *last)
{
    enum role reader = role_of(receipt, dossier->order);
    if (receipt->seq <= dossier->order->parties[reader].read_seq)
        return;

    struct order *order = rows_change(&batch->rows, dossier->order);
    struct party *party = &order->parties[reader];
    party->read_seq = receipt->seq;
    party->read_count =
        last->sender == reader ? receipt->seq - last->sender_count : last->sender_count;
    party->notice_ms = 0;
    chat_await_reader(batch, order, dossier->flow, reader);
    order_settle(batch, order);
}

static void apply_read(struct batch *batch, void *command)
{
    struct chat_request *receipt = command;
    struct request *request = &receipt->ask.request;
    struct dossier dossier;
    if (!dossier_require_own(batch, &receipt->ask, &dossier))
        return;

    const struct chat_message *last = chat_find(batch, dossier.order, receipt->seq);
    if (!last) {
        batch_refuse(batch, request, &problem_invalid_field,
                     "Field 'seq' must be that of a message, and the order has %" PRId64 ".",
                     order_message_count(dossier.order));
        return;
    }
    mark_read(batch, receipt, &dossier, last);

    GString *out = batch_answer(batch, request, STATUS_OK);
    json_begin_object(out, NULL);
    order_json_put_receipts(out, dossier.order);
    json_end_object(out);
}

const struct command_type chat_post_command = { fetch_post, apply_post };
const struct command_type chat_list_command = { fetch_list, apply_list };
const struct command_type chat_read_command = { fetch_read, apply_read };
