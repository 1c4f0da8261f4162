/* detent order */
#include "cli/action.h"
#include "cli/commands.h"

static const struct item order_record[] = {
    { "order", "id" },
    { "flow", "flow" },
    { "state", "state" },
    { "user", "user" },
    { "expert", "expert" },
    { "holds slot", "holds_slot" },
    { "times out", "timeout_at", FORM_TIME },
    { "rating", "rating" },
    { "messages", "last_seq" },
    { "unread", "unread" },
    { "payload", "payload", FORM_JSON },
    { "deliverable", "deliverable", FORM_JSON },
    { 0 },
};

static const struct item history_columns[] = {
    { "version", "version", FORM_NUMBER },
    { "at", "at", FORM_TIME },
    { "action", "action" },
    { "by", "actor|by" },
    { "state", "state" },
    { "comment", "comment", FORM_PROSE },
    { 0 },
};

static const struct item order_columns[] = {
    { "id", "id" },
    { "state", "state" },
    { "user", "user" },
    { "expert", "expert" },
    { "flow", "flow" },
    { "created", "created_at", FORM_TIME },
    { 0 },
};

static const struct item message_columns[] = {
    { "seq", "seq", FORM_NUMBER },
    { "at", "at", FORM_TIME },
    { "actor", "actor" },
    { "text", "text" },
    { 0 },
};

static const struct action actions[] = {
    {
        .name = "create",
        .summary = "Book a slot, and print the order's id",
        .examples = "  detent order create ada '{\"topic\": \"compilers\"}' --expert grace\n",
        .arguments = {
            OPERAND("user", "USER"),
            { "payload", "PAYLOAD", .type = ARGUMENT_JSON },
            { "expert", "--expert NAME", "Whose slot it takes (default: any expert may accept)" },
            { "flow", "--flow NAME", "What it goes through (default: consult)" },
        },
        .method = "POST",
        .path = "/v1/orders",
        .sends_key = true,
        .sentence = "{id}",
    },
    {
        .name = "show",
        .summary = "Show an order and its history",
        .examples = "  detent order show \"$id\"\n",
        .arguments = { OPERAND("id", "ID") },
        .method = "GET",
        .path = "/v1/orders/{id}",
        .record = order_record,
        .rows = "history",
        .columns = history_columns,
    },
    {
        .name = "list",
        .summary = "List orders, the newest first",
        .examples = "  detent order list --expert grace --state created\n",
        .arguments = {
            { "user", "--user NAME", "Only this user's", .place = PLACE_QUERY },
            { "expert", "--expert NAME", "Only this expert's", .place = PLACE_QUERY },
            { "state", "--state STATE", "Only those in this state", .place = PLACE_QUERY },
            { "flow", "--flow NAME", "Only those of this flow", .place = PLACE_QUERY },
            LIMIT_ARGUMENT,
        },
        .method = "GET",
        .path = "/v1/orders",
        .rows = "orders",
        .columns = order_columns,
    },
    {
        .name = "do",
        .summary = "Take one of the flow's actions",
        .examples = "  detent order do \"$id\" accept --actor grace\n"
                    "  detent order do \"$id\" cancel --comment 'booked twice'\n",
        .arguments = {
            OPERAND("id", "ID"),
            OPERAND("action", "ACTION"),
            { "actor", "--actor NAME", "Its user or its expert (default: an admin)" },
            { "comment", "--comment TEXT", "A note for the history" },
            { "rating", "--rating N", "From 1 to 5", ARGUMENT_INTEGER },
            { "deliverable", "--deliverable JSON", "JSON, @FILE or -", ARGUMENT_JSON },
        },
        .method = "POST",
        .path = "/v1/orders/{id}/{action}",
        .sentence = "Order {id} is {state}.",
    },
    {
        .name = "say",
        .summary = "Write to the other party, and print the message's number",
        .examples = "  detent order say \"$id\" 'Are you there?' --actor ada\n",
        .arguments = {
            OPERAND("id", "ID"),
            OPERAND("text", "TEXT"),
            { "actor", "--actor NAME", "Its user or its expert", .is_required = true },
        },
        .method = "POST",
        .path = "/v1/orders/{id}/messages",
        .sends_key = true,
        .sentence = "{seq}",
    },
    {
        .name = "messages",
        .summary = "Show up to 1,000 of an order's messages, the oldest first",
        .examples = "  detent order messages \"$id\"\n",
        .arguments = {
            OPERAND("id", "ID"),
            { "after", "--after SEQ", "Only later ones", ARGUMENT_INTEGER, PLACE_QUERY },
        },
        .method = "GET",
        .path = "/v1/orders/{id}/messages",
        .note = "The order has {last_seq} in all.",
        .rows = "messages",
        .columns = message_columns,
    },
    { 0 },
};

int command_order(int argc, char **argv)
{
    return action_choose(actions, argc, argv);
}
