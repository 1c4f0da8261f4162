/* detent device */
#include "cli/action.h"
#include "cli/commands.h"

static const struct item device_record[] = {
    { "device", "id" },
    { "group", "group" },
    { "labels", "labels" },
    { "time zone", "tz" },
    { "status", "status" },
    { "last seen", "last_seen", FORM_TIME },
    { "known since", "created_at", FORM_TIME },
    { "enrolled", "enrolled_at", FORM_TIME },
    { "policy", "report.policy" },
    { "version", "report.version" },
    { "outcome", "report.outcome" },
    { "error", "report.error", FORM_PROSE },
    { 0 },
};

static const struct item device_columns[] = {
    { "device", "id" },
    { "group", "group" },
    { "status", "status" },
    { "last seen", "last_seen", FORM_AGE },
    { "policy", "report.policy" },
    { "version", "report.version", FORM_NUMBER },
    { "outcome", "report.outcome" },
    { "labels", "labels", FORM_PROSE },
    { 0 },
};

static const struct item group_columns[] = {
    { "group", "name" },
    { "devices", "devices", FORM_NUMBER },
    { "silent", "silent", FORM_NUMBER },
    { "silence", "silence" },
    { "policy", "policy" },
    { "applied", "rollout.applied", FORM_NUMBER },
    { "failed", "rollout.failed", FORM_NUMBER },
    { "pending", "rollout.pending", FORM_NUMBER },
    { 0 },
};

#define DESCRIPTION_ARGUMENTS                                                                     \
    OPERAND("id", "DEVICE"), { "group", "--group GROUP", "The one group that it is in" },         \
        { "labels", "--label NAME=VALUE", "Its labels, all of them; repeat it", ARGUMENT_PAIRS }, \
    {                                                                                             \
        "tz", "--tz ZONE", "The zone of its times that have no offset"                            \
    }

static const struct action actions[] = {
    {
        .name = "list",
        .summary = "List devices, the newest first",
        .examples = "  detent device list --group firewalls --status silent\n"
                    "  detent device list --label site=berlin\n",
        .arguments = {
            { "group", "--group GROUP", "Only this group's", .place = PLACE_QUERY },
            { "status", "--status STATUS", "Only the active, or the silent", .place = PLACE_QUERY },
            { "label", "--label NAME=VALUE", "Only those with this label", .place = PLACE_QUERY },
            { "outcome", "--outcome OUTCOME", "By their last policy report: applied, failed or none",
              .place = PLACE_QUERY },
            LIMIT_ARGUMENT,
        },
        .method = "GET",
        .path = "/v1/devices",
        .rows = "devices",
        .columns = device_columns,
    },
    {
        .name = "groups",
        .summary = "Count each group's devices",
        .examples = "  detent device groups\n",
        .method = "GET",
        .path = "/v1/device-groups",
        .rows = "groups",
        .columns = group_columns,
    },
    {
        .name = "show",
        .summary = "Show a device",
        .examples = "  detent device show fw-1\n",
        .arguments = { OPERAND("id", "DEVICE") },
        .method = "GET",
        .path = "/v1/devices/{id}",
        .record = device_record,
    },
    {
        .name = "set",
        .summary = "Add a device, or change one",
        .details = "What is not given stays as it is.",
        .examples = "  detent device set fw-1 --group firewalls --label site=berlin\n",
        .arguments = { DESCRIPTION_ARGUMENTS },
        .method = "PUT",
        .path = "/v1/devices/{id}",
        .is_repeatable = true,
        .record = device_record,
    },
    {
        .name = "enrol",
        .summary = "Get a device a token of its own, and print it",
        .examples = "  detent device enrol \"$(hostname)\" > device.token\n",
        .arguments = { DESCRIPTION_ARGUMENTS },
        .method = "POST",
        .path = "/v1/devices/{id}/enrol",
        .sends_key = true,
        .note = "Enrolled {id} in group {group}. Keep its token: the server cannot show it again.",
        .sentence = "{token}",
    },
    {
        .name = "revoke",
        .summary = "End a device's token at once",
        .examples = "  detent device revoke fw-1\n",
        .arguments = { OPERAND("id", "DEVICE") },
        .method = "DELETE",
        .path = "/v1/devices/{id}/token",
        .sentence = "Revoked the token of {id}, which may now enrol again.",
    },
    {
        .name = "delete",
        .summary = "Forget a device, and end its token",
        .examples = "  detent device delete fw-1\n",
        .arguments = { OPERAND("id", "DEVICE") },
        .method = "DELETE",
        .path = "/v1/devices/{id}",
        .sentence = "Deleted device {id}.",
    },
    { 0 },
};

int command_device(int argc, char **argv)
{
    return action_choose(actions, argc, argv);
}
