#include "orders/publish.h"

#include "base/json_write.h"
#include "tasks/requests.h"

/* IN_PROGRESS makes OrderInProgress. The caller frees it. */
static char *type_of_state(const char *state)
{
    GString *type = g_string_new("Order");
    for (const char *letter = state; *letter; letter++) {
        bool starts_word = letter == state || letter[-1] == '_';
        if (*letter != '_')
            g_string_append_c(type, starts_word ? *letter : g_ascii_tolower(*letter));
    }
    return g_string_free(type, false);
}

static GString *begin_payload(const struct order *order, const char *type)
{
    GString *out = g_string_new(NULL);
    json_begin_object(out, NULL);
    json_put_text(out, "type", type);
    json_put_text(out, "order", order_id(order).text);
    json_put_text(out, "state", order->state);
    json_put_integer(out, "version", order->version);
    json_put_text(out, "user", order->user_name);
    json_put_text(out, "expert", order->expert);
    return out;
}

static void send_payload(struct batch *batch, const struct order *order,
                         const struct order_flow *flow, GString *payload)
{
    json_end_object(payload);
    struct uid id = order_id(order);
    struct task_spec spec = TASK_SPEC_DEFAULT;
    spec.key = id.text;
    spec.payload = payload->str;
    spec.is_strict = true;
    for (const char *const *queue = flow->publish; *queue; queue++)
        task_send(batch, *queue, &spec);
}

void publish_change(struct batch *batch, const struct order *order, const struct order_flow *flow,
                    const char *action)
{
    if (!*flow->publish)
        return;

    g_autofree char *type = type_of_state(action ? order->state : "CREATED");
    g_autoptr(GString) payload = begin_payload(order, type);
    json_put_text(payload, "action", action ? action : "create");
    send_payload(batch, order, flow, payload);
}

void publish_unread(struct batch *batch, const struct order *order, const struct order_flow *flow,
                    enum role recipient)
{
    g_autoptr(GString) payload = begin_payload(order, "MessageUnread");
    json_put_text(payload, "recipient", order_party_name(order, recipient));
    json_put_integer(payload, "unread", order_unread_count(order, recipient));
    send_payload(batch, order, flow, payload);
}
