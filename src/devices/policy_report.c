/* A device's word on a version that it was given. */
#include "base/json_write.h"
#include "devices/control.h"
#include "devices/policy.h"
#include "devices/registry.h"

static const struct problem problem_stale = { STATUS_CONFLICT, "STALE_POLICY" };

static void fetch(struct batch *batch, void *command)
{
    const struct policy_report_request *ask = command;
    rows_get(&batch->rows, &device_table, ask->pass.number);
    policy_version_get(batch, ask->revision);
}

/* False if the revision is none of its group's policy. */
static bool make_report(struct batch *batch, const struct policy_report_request *ask,
                        const struct device *device, struct policy_report *report)
{
    const struct policy_head *head = policy_of_group(batch, device->group);
    const struct policy_version *version = policy_version_get(batch, ask->revision);
    if (!head || !version || !g_str_equal(version->policy, head->name))
        return ask->revision == 0;

    *report = (struct policy_report){
        .outcome = ask->error ? POLICY_FAILED : POLICY_APPLIED,
        .revision = ask->revision,
        .policy = version->policy,
        .version = version->version,
        .error = ask->error,
        .reported_ms = batch->now_ms,
    };
    return true;
}

static void apply(struct batch *batch, void *command)
{
    struct policy_report_request *ask = command;
    const struct device *device = device_require_pass(batch, &ask->request, &ask->pass);
    if (!device || !policies_require(batch, &ask->request))
        return;

    struct device changed = *device;
    changed.report = (struct policy_report){ 0 };
    if (!make_report(batch, ask, device, &changed.report)) {
        batch_refuse(batch, &ask->request, &problem_stale,
                     "That revision is not one of this device's policy. Poll again.");
        return;
    }
    /* A device may say the same after every poll, which must not cost a write. */
    if (changed.report.revision != device->report.revision ||
        g_strcmp0(changed.report.error, device->report.error) != 0)
        device_update(batch, device, &changed);

    GString *out = batch_answer(batch, &ask->request, STATUS_OK);
    json_begin_object(out, NULL);
    device_put_json(out, device, device_last_seen_ms(batch, device));
    json_end_object(out);
}

const struct command_type policy_report_command = { fetch, apply };
