#include "devices/policy_poll.h"

#include "base/container.h"
#include "base/json_write.h"
#include "devices/control.h"
#include "devices/registry.h"

enum {
    STIR_EVERY_MS = 10,
    STIR_POLLS_MAX = 128,
    STIR_BYTES_MAX = 1 * MIB,
};

static void stop_waiting(struct policies *policies, struct policy_poll *poll)
{
    timer_cancel(&poll->wait_timer);
    list_remove(&poll->link);
    g_hash_table_remove(policies->polls, &poll->pass.number);
}

/* `version` is NULL unless the device gets a document. */
static void answer(struct batch *batch, struct policy_poll *poll, int64_t revision,
                   const struct policy_version *version)
{
    GString *out = batch_answer(batch, &poll->request, STATUS_OK);
    json_begin_object(out, NULL);
    json_put_boolean(out, "changed", revision != poll->revision);
    json_put_integer(out, "revision", revision);
    if (version) {
        json_put_text(out, "policy", version->policy);
        json_put_integer(out, "version", version->version);
        json_put_raw(out, "document", version->document);
    }
    json_end_object(out);
}

static void dismiss(struct batch *batch, struct policy_poll *poll)
{
    stop_waiting(policies_of(batch), poll);
    answer(batch, poll, poll->revision, NULL);
}

/* The revision is fixed before it is fetched, since any command of a round may make another. */
struct handing {
    struct command command;
    struct policy_poll *poll;
    int64_t revision;
};

static void fetch_handing(struct batch *batch, void *command)
{
    policy_version_get(batch, ((struct handing *)command)->revision);
}

static void apply_handing(struct batch *batch, void *command)
{
    const struct handing *handing = command;
    const struct policy_version *version = policy_version_get(batch, handing->revision);
    bool is_gone = handing->revision != 0 && !version;
    answer(batch, handing->poll, is_gone ? handing->poll->revision : handing->revision, version);
}

/* Answers a poll that waits if there is news for it, and gives the size of that news. */
static size_t look(struct batch *batch, struct policy_poll *poll)
{
    static const struct command_type type = { fetch_handing, apply_handing };
    const struct policy_head *head = policy_of_group(batch, poll->group->name);
    int64_t revision = head ? head->revision : 0;
    if (revision == poll->revision || !shards_contain(batch->serving, POLICIES_SHARD))
        return 0;

    stop_waiting(policies_of(batch), poll);
    struct handing *handing =
        batch_follow(batch, &type, poll->request.command.shard, sizeof *handing);
    handing->poll = poll;
    handing->revision = revision;
    return head ? head->document_bytes : 0;
}

static size_t line_up(struct batch *batch, struct policy_poll *poll, struct group *group)
{
    poll->group = group;
    list_remove(&poll->link);
    list_append(&group->polls, &poll->link);
    return look(batch, poll);
}

static void await_stirring(struct batch *batch, int64_t delay_ms);

static void answer_stirred(struct batch *batch, G_GNUC_UNUSED struct timer *timer)
{
    const struct link *stirred = &policies_of(batch)->stirred;
    size_t bytes = 0;
    for (int i = 0; i < STIR_POLLS_MAX && bytes < STIR_BYTES_MAX && !list_is_empty(stirred); i++) {
        struct policy_poll *poll = CONTAINER_OF(stirred->next, struct policy_poll, link);
        bytes += line_up(batch, poll, poll->group);
    }
    await_stirring(batch, STIR_EVERY_MS);
}

static void await_stirring(struct batch *batch, int64_t delay_ms)
{
    static const struct timer_type type = { .expire = answer_stirred, .ends_span = true };
    struct policies *policies = policies_of(batch);
    if (!list_is_empty(&policies->stirred) && !timer_is_set(&policies->stir_timer))
        wheel_set(&batch->wheel, &policies->stir_timer, &type, batch->now_ms + delay_ms);
}

void policy_polls_stir(struct batch *batch, const char *name)
{
    struct group *group = group_find(&registry_of(batch)->groups, name);
    if (group)
        list_append_all(&policies_of(batch)->stirred, &group->polls);
    await_stirring(batch, 0);
}

void policy_polls_stir_all(struct batch *batch)
{
    const struct groups *groups = &registry_of(batch)->groups;
    for (guint i = 0; i < groups->by_index->len; i++)
        policy_polls_stir(batch, group_at(groups, i)->name);
}

static struct policy_poll *poll_of(const struct batch *batch, const struct device *device)
{
    return g_hash_table_lookup(policies_of(batch)->polls, &device->row.number);
}

static struct group *group_of(const struct batch *batch, const struct device *device)
{
    return group_ensure(&registry_of(batch)->groups, device->group);
}

void policy_poll_review(struct batch *batch, const struct device *device)
{
    struct policy_poll *poll = poll_of(batch, device);
    if (poll)
        line_up(batch, poll, group_of(batch, device));
}

void policy_poll_cut_off(struct batch *batch, const struct device *device)
{
    struct policy_poll *poll = poll_of(batch, device);
    if (poll) {
        stop_waiting(policies_of(batch), poll);
        batch_refuse(batch, &poll->request, &problem_unauthorized, "The token has been revoked.");
    }
}

void policy_polls_dismiss(struct batch *batch)
{
    g_autoptr(GList) polls = g_hash_table_get_values(policies_of(batch)->polls);
    for (const GList *each = polls; each; each = each->next)
        dismiss(batch, each->data);
}

void policy_polls_forget(struct policies *policies, shard_set shards)
{
    g_autoptr(GList) polls = g_hash_table_get_values(policies->polls);
    for (const GList *each = polls; each; each = each->next) {
        struct policy_poll *poll = each->data;
        if (shards_contain(shards, poll->request.command.shard))
            stop_waiting(policies, poll);
    }
}

static void end_wait(struct batch *batch, struct timer *timer)
{
    dismiss(batch, CONTAINER_OF(timer, struct policy_poll, wait_timer));
}

/* A device that waits cannot poll again, so it is let go in time to be heard. */
static int64_t wait_ms_of(const struct batch *batch, const struct policy_poll *poll,
                          const struct group *group)
{
    if (batch->is_draining || atomic_load(&poll->request.is_abandoned))
        return 0;
    int64_t silence_ms = group->settings.silence_ms;
    return silence_ms > 0 ? MIN(poll->wait_ms, silence_ms / 2) : poll->wait_ms;
}

static void fetch_poll(struct batch *batch, void *command)
{
    rows_get(&batch->rows, &device_table, ((struct policy_poll *)command)->pass.number);
}

static void apply_poll(struct batch *batch, void *command)
{
    static const struct timer_type type = { .expire = end_wait, .ends_span = true };
    struct policy_poll *poll = command;
    const struct device *device = device_require_pass(batch, &poll->request, &poll->pass);
    if (!device || !policies_require(batch, &poll->request))
        return;

    struct policy_poll *earlier = poll_of(batch, device);
    if (earlier)
        dismiss(batch, earlier);

    struct group *group = group_of(batch, device);
    g_hash_table_insert(policies_of(batch)->polls, &poll->pass.number, poll);
    wheel_set(&batch->wheel, &poll->wait_timer, &type,
              batch->now_ms + wait_ms_of(batch, poll, group));
    line_up(batch, poll, group);
}

const struct command_type policy_poll_command = { fetch_poll, apply_poll };
