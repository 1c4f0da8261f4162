/* detent notification */
#include "cli/action.h"
#include "cli/commands.h"

static const struct item notification_columns[] = {
    { "id", "id" },
    { "channel", "channel" },
    { "kind", "kind" },
    { "status", "status" },
    { "alerts", "count", FORM_NUMBER },
    { "created", "created_at", FORM_TIME },
    { "passed to", "passed_to" },
    { "error", "error", FORM_PROSE },
    { 0 },
};

static const struct action actions[] = {
    {
        .name = "list",
        .summary = "List notifications, the newest first",
        .examples = "  detent notification list --status failed\n",
        .arguments = {
            { "status", "--status STATUS", "sending, delivered or failed", .place = PLACE_QUERY },
            { "channel", "--channel CHANNEL", "Only those of this channel", .place = PLACE_QUERY },
            LIMIT_ARGUMENT,
        },
        .method = "GET",
        .path = "/v1/notifications",
        .rows = "notifications",
        .columns = notification_columns,
    },
    {
        .name = "resend",
        .summary = "Send a notification that has failed to its channel again",
        .examples = "  detent notification resend 3e-57-805c4287ec\n",
        .arguments = { OPERAND("id", "ID") },
        .method = "POST",
        .path = "/v1/notifications/{id}/resend",
        .sentence = "Notification {id} is on its way to {channel} again.",
    },
    { 0 },
};

int command_notification(int argc, char **argv)
{
    return action_choose(actions, argc, argv);
}
