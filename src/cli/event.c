/* detent event */
#include "cli/event.h"

#include "cli/action.h"
#include "cli/commands.h"

const struct item event_columns[] = {
    { "time", "@timestamp", FORM_TIME },
    { "device", "device.id" },
    { "program", "process.name" },
    { "message", "message|event.action" },
    { 0 },
};

static const struct action actions[] = {
    {
        .name = "search",
        .summary = "Find stored events, the newest first",
        .details = "TEXT may stand anywhere in any field's value. Case does not matter.",
        .examples = "  detent event search 'failed password' --device gate --limit 20\n"
                    "  detent event search 203.0.113.7 --since '2030-01-31 09:00' --json\n",
        .arguments = {
            { "text", "TEXT", .place = PLACE_QUERY },
            { "device", "--device ID", "Only those of this device", .place = PLACE_QUERY },
            { "since", "--since TIME", "Only those from this time on", ARGUMENT_TIME, PLACE_QUERY },
            { "until", "--until TIME", "Only those up to this time", ARGUMENT_TIME, PLACE_QUERY },
            LIMIT_ARGUMENT,
        },
        .method = "GET",
        .path = "/v1/events",
        .rows = "events",
        .columns = event_columns,
    },
    { 0 },
};

int command_event(int argc, char **argv)
{
    return action_choose(actions, argc, argv);
}
