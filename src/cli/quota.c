/* detent quota */
#include "cli/action.h"
#include "cli/commands.h"

static const struct item quota_items[] = {
    { "quota", "name" },
    { "capacity", "capacity", FORM_NUMBER },
    { "used", "used", FORM_NUMBER },
    { "remaining", "remaining", FORM_NUMBER },
    { "ratings", "ratings.count", FORM_NUMBER },
    { "average", "ratings.average", FORM_NUMBER },
    { 0 },
};

static const struct action actions[] = {
    {
        .name = "set",
        .summary = "Make an expert's quota, or change its capacity",
        .examples = "  detent quota set grace 10\n",
        .arguments = {
            OPERAND("id", "EXPERT"),
            { "capacity", "CAPACITY", .type = ARGUMENT_INTEGER, .is_required = true },
        },
        .method = "PUT",
        .path = "/v1/quotas/{id}",
        .is_repeatable = true,
        .sentence = "Quota {name} has {remaining} of {capacity} slots left.",
    },
    {
        .name = "show",
        .summary = "Show an expert's slots and ratings",
        .examples = "  detent quota show grace\n",
        .arguments = { OPERAND("id", "EXPERT") },
        .method = "GET",
        .path = "/v1/quotas/{id}",
        .record = quota_items,
    },
    {
        .name = "list",
        .summary = "List quotas, the newest first",
        .examples = "  detent quota list\n",
        .arguments = { LIMIT_ARGUMENT },
        .method = "GET",
        .path = "/v1/quotas",
        .rows = "quotas",
        .columns = quota_items,
    },
    { 0 },
};

int command_quota(int argc, char **argv)
{
    return action_choose(actions, argc, argv);
}
