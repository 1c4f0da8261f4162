/* detent token */
#include "cli/action.h"
#include "cli/commands.h"

static const struct item token_items[] = {
    { "name", "name" },
    { "scopes", "scopes" },
    { "queues", "queues" },
    { "created by", "created_by" },
    { "created", "created_at", FORM_TIME },
    { "expires", "expires_at", FORM_TIME },
    { 0 },
};

static const struct action actions[] = {
    {
        .name = "create",
        .summary = "Make a token, and print it",
        .details = "The scopes are admin, read, submit, work, ingest, orders, enrol and respond.",
        .examples = "  detent token create mailer --scope work --queue mail > mailer.token\n"
                    "  detent token create visitor --scope read,submit --ttl 7d\n",
        .arguments = {
            OPERAND("name", "NAME"),
            { "scopes", "--scope SCOPES", "What it may do", ARGUMENT_WORDS, .is_required = true },
            { "queues", "--queue QUEUES", "Limit it to these (default: all)", ARGUMENT_WORDS },
            { "ttl", "--ttl DURATION", "Let it expire after so long (default: never)" },
            { "expires_at", "--expires-at TIME", "Let it expire at this time", ARGUMENT_TIME },
        },
        .method = "POST",
        .path = "/v1/tokens",
        .note = "Made token {name}. Keep it now: the server cannot show it again.",
        .sentence = "{token}",
    },
    {
        .name = "list",
        .summary = "List the tokens, the newest first",
        .examples = "  detent token list\n",
        .arguments = { LIMIT_ARGUMENT },
        .method = "GET",
        .path = "/v1/tokens",
        .rows = "tokens",
        .columns = token_items,
    },
    {
        .name = "revoke",
        .summary = "End a token at once",
        .examples = "  detent token revoke mailer\n",
        .arguments = { OPERAND("name", "NAME") },
        .method = "DELETE",
        .path = "/v1/tokens/{name}",
        .sentence = "Revoked token {name}.",
    },
    {
        .name = "whoami",
        .summary = "Show the token that the commands use",
        .examples = "  detent token whoami\n",
        .method = "GET",
        .path = "/v1/me",
        .record = token_items,
    },
    { 0 },
};

int command_token(int argc, char **argv)
{
    return action_choose(actions, argc, argv);
}
