/* detent lock */
#include "cli/action.h"
#include "cli/commands.h"

static const struct item lock_record[] = {
    { "lock", "name" },
    { "held", "held" },
    { "owner", "owner" },
    { "fence", "fence" },
    { "acquired", "acquired_at", FORM_TIME },
    { "expires", "expires_at", FORM_TIME },
    { "waiting", "waiting" },
    { 0 },
};

#define TTL_ARGUMENT                                                                   \
    {                                                                                  \
        "ttl", "--ttl DURATION", "The hold ends so long from now", .is_required = true \
    }

static const struct action actions[] = {
    {
        .name = "show",
        .summary = "Show who holds a lock",
        .examples = "  detent lock show migrate\n",
        .arguments = { OPERAND("name", "LOCK") },
        .method = "GET",
        .path = "/v1/locks/{name}",
        .record = lock_record,
    },
    {
        .name = "acquire",
        .summary = "Take a lock, and print the token that holds it",
        .examples = "  token=$(detent lock acquire migrate --ttl 5m --wait 1m)\n",
        .arguments = {
            OPERAND("name", "LOCK"),
            TTL_ARGUMENT,
            { "wait", "--wait DURATION", "Wait up to so long for it (default: not at all)" },
            { "owner", "--owner TEXT", "Who holds it, as a note for people" },
        },
        .method = "POST",
        .path = "/v1/locks/{name}/acquire",
        .sends_key = true,
        .sentence = "{token}",
    },
    {
        .name = "renew",
        .summary = "Keep a lock for longer",
        .examples = "  detent lock renew migrate \"$token\" --ttl 5m\n",
        .arguments = { OPERAND("name", "LOCK"), OPERAND("token", "TOKEN"), TTL_ARGUMENT },
        .method = "POST",
        .path = "/v1/locks/{name}/renew",
        .is_repeatable = true,
        .sentence = "Renewed lock {name}.",
    },
    {
        .name = "release",
        .summary = "Give a lock up",
        .examples = "  detent lock release migrate \"$token\"\n",
        .arguments = { OPERAND("name", "LOCK"), OPERAND("token", "TOKEN") },
        .method = "POST",
        .path = "/v1/locks/{name}/release",
        .is_repeatable = true,
        .sentence = "Released lock {name}.",
    },
    { 0 },
};

int command_lock(int argc, char **argv)
{
    return action_choose(actions, argc, argv);
}
