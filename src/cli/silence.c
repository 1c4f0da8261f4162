/* detent silence */
#include "cli/action.h"
#include "cli/commands.h"

static const struct item silence_items[] = {
    { "id", "id" },
    { "status", "status" },
    { "starts", "starts_at", FORM_TIME },
    { "ends", "ends_at", FORM_TIME },
    { "by", "by" },
    { "match", "match", FORM_PROSE },
    { "comment", "comment", FORM_PROSE },
    { 0 },
};

static const struct action actions[] = {
    {
        .name = "add",
        .summary = "Keep matching alerts from every channel for a while, and print the id",
        .details = "A field is rule, severity, or one of the alert's group or event, and may have\n"
                   "a rule's modifiers. All conditions must hold.",
        .examples = "  detent silence add --match device.id=gateway --duration 2h\n"
                    "  detent silence add --match 'source.ip|cidr=10.0.0.0/8' \\\n"
                    "      --match rule=port-scan --ends-at '2030-01-31 18:00'\n",
        .arguments = {
            { "match", "--match FIELD=VALUE", "A condition", ARGUMENT_PAIRS, .is_required = true },
            { "duration", "--duration DURATION", "How long it lasts" },
            { "ends_at", "--ends-at TIME", "When it ends, in place of that", ARGUMENT_TIME },
            { "starts_at", "--starts-at TIME", "When it starts (default: now)", ARGUMENT_TIME },
            { "comment", "--comment TEXT", "Why" },
            { "by", "--by NAME", "Who wants it (default: the token's name)" },
        },
        .method = "POST",
        .path = "/v1/silences",
        .sends_key = true,
        .sentence = "{id}",
    },
    {
        .name = "list",
        .summary = "List silences, the newest first",
        .examples = "  detent silence list --status active\n",
        .arguments = {
            { "status", "--status STATUS", "pending, active or ended", .place = PLACE_QUERY },
            LIMIT_ARGUMENT,
        },
        .method = "GET",
        .path = "/v1/silences",
        .rows = "silences",
        .columns = silence_items,
    },
    {
        .name = "show",
        .summary = "Show a silence",
        .examples = "  detent silence show 1c-9f-52e07a11bd\n",
        .arguments = { OPERAND("id", "ID") },
        .method = "GET",
        .path = "/v1/silences/{id}",
        .record = silence_items,
    },
    {
        .name = "end",
        .summary = "End a silence now",
        .examples = "  detent silence end 1c-9f-52e07a11bd\n",
        .arguments = { OPERAND("id", "ID") },
        .method = "DELETE",
        .path = "/v1/silences/{id}",
        .is_repeatable = true,
        .sentence = "Silence {id} has ended.",
    },
    { 0 },
};

int command_silence(int argc, char **argv)
{
    return action_choose(actions, argc, argv);
}
