/* detent alert */
#include "cli/action.h"
#include "cli/commands.h"
#include "cli/event.h"

static const struct item alert_columns[] = {
    { "id", "id" },
    { "severity", "severity" },
    { "rule", "rule" },
    { "count", "count", FORM_NUMBER },
    { "last seen", "last_seen", FORM_TIME },
    { "group", "group", FORM_PROSE },
    { 0 },
};

static const struct action actions[] = {
    {
        .name = "list",
        .summary = "List alerts, the newest first",
        .examples = "  detent alert list --limit 20\n",
        .arguments = { LIMIT_ARGUMENT },
        .method = "GET",
        .path = "/v1/alerts",
        .rows = "alerts",
        .columns = alert_columns,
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
