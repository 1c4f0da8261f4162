/* detent alert */
#include "cli/action.h"
#include "cli/commands.h"
#include "cli/event.h"

static const struct item alert_columns[] = {
    { "id", "id" },
    { "status", "status" },
    { "severity", "severity" },
    { "rule", "rule" },
    { "count", "count", FORM_NUMBER },
    { "last seen", "last_seen", FORM_TIME },
    { "group", "group", FORM_PROSE },
    { 0 },
};

static const struct item alert_record[] = {
    { "alert", "id" },
    { "status", "status" },
    { "severity", "severity" },
    { "rule", "rule" },
    { "group", "group" },
    { "count", "count" },
    { "first seen", "first_seen", FORM_TIME },
    { "last seen", "last_seen", FORM_TIME },
    { "acknowledged", "acknowledged.at", FORM_TIME },
    { "acknowledged by", "acknowledged.by" },
    { "resolved", "resolved.at", FORM_TIME },
    { "resolved by", "resolved.by" },
    { "comment", "resolved.comment|acknowledged.comment", FORM_PROSE },
    { "event", "event", FORM_JSON },
    { 0 },
};

static const struct item fate_columns[] = {
    { "channel", "channel" },
    { "kind", "kind" },
    { "status", "status" },
    { "notification", "notification" },
    { "silence", "silence" },
    { "due", "due_at", FORM_TIME },
    { 0 },
};

#define RESPONSE_ARGUMENTS                                               \
    {                                                                    \
        OPERAND("id", "ID"), { "comment", "--comment TEXT", "A note" },  \
        {                                                                \
            "by", "--by NAME", "Who does it (default: the token's name)" \
        }                                                                \
    }

static const struct action actions[] = {
    {
        .name = "list",
        .summary = "List alerts, the newest first",
        .examples = "  detent alert list --status open --limit 20\n",
        .arguments = {
            { "status", "--status STATUS", "open, acknowledged or resolved", .place = PLACE_QUERY },
            { "rule", "--rule RULE", "Only those of this rule", .place = PLACE_QUERY },
            { "severity", "--severity LEVEL", "Only those of this severity", .place = PLACE_QUERY },
            LIMIT_ARGUMENT,
        },
        .method = "GET",
        .path = "/v1/alerts",
        .rows = "alerts",
        .columns = alert_columns,
    },
    {
        .name = "show",
        .summary = "Show an alert, and what became of it at each channel",
        .examples = "  detent alert show 3a-52-9d2a295f81\n",
        .arguments = { OPERAND("id", "ID") },
        .method = "GET",
        .path = "/v1/alerts/{id}",
        .record = alert_record,
        .rows = "channels",
        .columns = fate_columns,
    },
    {
        .name = "ack",
        .summary = "Acknowledge an alert, so that it does not escalate",
        .examples = "  detent alert ack 3a-52-9d2a295f81 --comment 'Blocking the address'\n",
        .arguments = RESPONSE_ARGUMENTS,
        .method = "POST",
        .path = "/v1/alerts/{id}/acknowledge",
        .is_repeatable = true,
        .sentence = "Alert {id} is acknowledged, by {acknowledged.by}.",
    },
    {
        .name = "resolve",
        .summary = "Close an alert, so that further events open a new one",
        .examples = "  detent alert resolve 3a-52-9d2a295f81 --by ada\n",
        .arguments = RESPONSE_ARGUMENTS,
        .method = "POST",
        .path = "/v1/alerts/{id}/resolve",
        .is_repeatable = true,
        .sentence = "Alert {id} is resolved, by {resolved.by}.",
    },
    {
        .name = "events",
        .summary = "List the stored events behind an alert, the newest first",
        .examples = "  detent alert events 2a-1f4-9c41d07be3\n",
        .arguments = { OPERAND("id", "ID"), LIMIT_ARGUMENT },
        .method = "GET",
        .path = "/v1/alerts/{id}/events",
        .rows = "events",
        .columns = event_columns,
    },
    { 0 },
};

int command_alert(int argc, char **argv)
{
    return action_choose(actions, argc, argv);
}
