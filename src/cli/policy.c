/* detent policy */
#include "cli/action.h"
#include "cli/commands.h"

static const struct item policy_record[] = {
    { "policy", "name" },
    { "groups", "groups" },
    { "version", "version" },
    { "restored from", "restored_from" },
    { "updated", "updated_at", FORM_TIME },
    { "devices", "rollout.devices" },
    { "applied", "rollout.applied" },
    { "failed", "rollout.failed" },
    { "pending", "rollout.pending" },
    { "document", "document", FORM_JSON },
    { 0 },
};

static const struct item policy_columns[] = {
    { "policy", "name" },
    { "version", "version", FORM_NUMBER },
    { "groups", "groups" },
    { "updated", "updated_at", FORM_TIME },
    { 0 },
};

#define VERSION_ITEMS                                                                         \
    { "version", "version", FORM_NUMBER }, { "restored from", "restored_from", FORM_NUMBER }, \
        { "created by", "created_by" },                                                       \
    {                                                                                         \
        "created", "created_at", FORM_TIME                                                    \
    }

static const struct item version_columns[] = { VERSION_ITEMS, { 0 } };
static const struct item version_record[] = { VERSION_ITEMS,
                                              { "document", "document", FORM_JSON },
                                              { 0 } };

static const struct action actions[] = {
    {
        .name = "set",
        .summary = "Publish a document, or choose a policy's groups",
        .details = "What is not given stays as it is. Another document is a new version.",
        .examples = "  detent policy set edge --document @edge.json --group firewalls\n",
        .arguments = {
            OPERAND("name", "POLICY"),
            { "document", "--document JSON", "The JSON, @FILE, or - for standard input",
              ARGUMENT_JSON },
            { "groups", "--group GROUPS", "The groups that get it, all of them", ARGUMENT_WORDS },
        },
        .method = "PUT",
        .path = "/v1/policies/{name}",
        .is_repeatable = true,
        .sentence = "Policy {name} is at version {version}, for {rollout.devices} devices.",
    },
    {
        .name = "list",
        .summary = "List the policies, the newest first",
        .examples = "  detent policy list\n",
        .arguments = { LIMIT_ARGUMENT },
        .method = "GET",
        .path = "/v1/policies",
        .rows = "policies",
        .columns = policy_columns,
    },
    {
        .name = "show",
        .summary = "Show a policy, and how far its rollout is",
        .examples = "  detent policy show edge\n",
        .arguments = { OPERAND("name", "POLICY") },
        .method = "GET",
        .path = "/v1/policies/{name}",
        .record = policy_record,
    },
    {
        .name = "history",
        .summary = "List a policy's versions, the newest first",
        .examples = "  detent policy history edge\n",
        .arguments = { OPERAND("name", "POLICY"), LIMIT_ARGUMENT },
        .method = "GET",
        .path = "/v1/policies/{name}/versions",
        .rows = "versions",
        .columns = version_columns,
    },
    {
        .name = "version",
        .summary = "Show one version, with its document",
        .examples = "  detent policy version edge 3\n",
        .arguments = { OPERAND("name", "POLICY"), OPERAND("id", "VERSION") },
        .method = "GET",
        .path = "/v1/policies/{name}/versions/{id}",
        .record = version_record,
    },
    {
        .name = "rollback",
        .summary = "Publish an earlier document again",
        .examples = "  detent policy rollback edge\n"
                    "  detent policy rollback edge --to 3\n",
        .arguments = {
            OPERAND("name", "POLICY"),
            { "version", "--to VERSION", "Whose document (default: one step back)",
              ARGUMENT_INTEGER },
        },
        .method = "POST",
        .path = "/v1/policies/{name}/rollback",
        .sentence = "Policy {name} is at version {version}, with the document of version "
                    "{restored_from|version}.",
    },
    {
        .name = "delete",
        .summary = "Delete a policy with its versions",
        .examples = "  detent policy delete edge\n",
        .arguments = { OPERAND("name", "POLICY") },
        .method = "DELETE",
        .path = "/v1/policies/{name}",
        .sentence = "Deleted policy {name}.",
    },
    { 0 },
};

int command_policy(int argc, char **argv)
{
    return action_choose(actions, argc, argv);
}
