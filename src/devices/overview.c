#include "devices/overview.h"

#include "base/json_write.h"
#include "base/metrics.h"
#include "devices/registry.h"
#include "tasks/queue.h"

static struct census census_of_policy(const struct batch *batch, const struct policy_head *head)
{
    struct census census = { 0 };
    for (char **name = head->groups; *name; name++)
        census_add(&census, group_find(&registry_of(batch)->groups, *name), head->revision);
    return census;
}

static int64_t pending_of(const struct census *census)
{
    return census->devices - census->applied - census->failed;
}

static void put_progress(GString *out, const struct census *census)
{
    json_begin_object(out, "rollout");
    json_put_integer(out, "devices", census->devices);
    json_put_integer(out, "applied", census->applied);
    json_put_integer(out, "failed", census->failed);
    json_put_integer(out, "pending", pending_of(census));
    json_end_object(out);
}

void overview_put_rollout(GString *out, const struct batch *batch, const struct policy_head *head)
{
    struct census census = census_of_policy(batch, head);
    put_progress(out, &census);
}

struct group_view {
    const struct group *group;
    const struct policy_head *policy; /* may be NULL */
    struct census census;
};

static int compare_views(const void *one, const void *other)
{
    return strcmp(((const struct group_view *)one)->group->name,
                  ((const struct group_view *)other)->group->name);
}

/* Of the groups that have devices, by name. */
static GArray *view_groups(const struct batch *batch)
{
    const struct groups *groups = &registry_of(batch)->groups;
    GArray *views = g_array_new(false, false, sizeof(struct group_view));
    for (guint i = 0; i < groups->by_index->len; i++) {
        const struct group *group = group_at(groups, i);
        struct group_view view = { group, policy_of_group(batch, group->name) };
        census_add(&view.census, group, view.policy ? view.policy->revision : 0);
        if (view.census.devices > 0)
            g_array_append_val(views, view);
    }
    g_array_sort(views, compare_views);
    return views;
}

static void write_group(GString *out, const struct group_view *view)
{
    json_begin_object(out, NULL);
    json_put_text(out, "name", view->group->name);
    json_put_integer(out, "devices", view->census.devices);
    json_put_integer(out, "silent", view->census.silent);
    if (view->group->settings.silence_ms > 0)
        json_put_text(out, "silence", duration_format(view->group->settings.silence_ms).text);
    if (view->policy) {
        json_put_text(out, "policy", view->policy->name);
        put_progress(out, &view->census);
    }
    json_end_object(out);
}

static void apply_list(struct batch *batch, void *request)
{
    if (!tasks_require_all_shards(batch, request))
        return;

    g_autoptr(GArray) views = view_groups(batch);
    GString *out = batch_answer(batch, request, STATUS_OK);
    json_begin_object(out, NULL);
    json_begin_array(out, "groups");
    for (guint i = 0; i < views->len; i++)
        write_group(out, &g_array_index(views, struct group_view, i));
    json_end_array(out);
    json_end_object(out);
}

const struct command_type group_list_command = { .apply = apply_list };

static void put_statuses(GString *out, const GArray *views)
{
    static const char name[] = "detent_devices";
    metrics_begin(out, name, "Devices that are known.");
    for (guint i = 0; i < views->len; i++) {
        const struct group_view *view = &g_array_index(views, struct group_view, i);
        const int64_t counts[] = { [DEVICE_ACTIVE] = view->census.devices - view->census.silent,
                                   [DEVICE_SILENT] = view->census.silent };
        for (size_t status = 0; status < G_N_ELEMENTS(counts); status++)
            metrics_sample(out, name, counts[status], "group=\"%s\",status=\"%s\"",
                           view->group->name, device_status_names[status]);
    }
}

static void put_rollouts(GString *out, const GArray *views)
{
    static const char name[] = "detent_rollout_devices";
    static const char *const outcomes[] = { "applied", "failed", "pending" };
    metrics_begin(out, name, "Devices by their word on the current version of their policy.");
    for (guint i = 0; i < views->len; i++) {
        const struct group_view *view = &g_array_index(views, struct group_view, i);
        const struct census *census = &view->census;
        const int64_t counts[] = { census->applied, census->failed, pending_of(census) };
        for (size_t j = 0; view->policy && j < G_N_ELEMENTS(counts); j++)
            metrics_sample(out, name, counts[j], "policy=\"%s\",group=\"%s\",outcome=\"%s\"",
                           view->policy->name, view->group->name, outcomes[j]);
    }
}

/* The names of groups and policies need no escaping in a label. */
void devices_put_metrics(const struct batch *batch, GString *out)
{
    g_autoptr(GArray) views = view_groups(batch);
    put_statuses(out, views);
    put_rollouts(out, views);
    metrics_put(out, "detent_devices_turned_away_total",
                "Heartbeats of unknown devices for which there was no room.",
                registry_of(batch)->turned_away_count);
}
