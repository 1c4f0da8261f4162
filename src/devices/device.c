#include "devices/device.h"

#include "base/json_write.h"
#include "base/secret.h"

const char *const device_status_names[] = { "active", "silent", NULL };
const char *const policy_outcome_names[] = { "none", "applied", "failed", NULL };

#define REPORT_COLUMN(name, member, type, ...)                          \
    {                                                                   \
        name, type, offsetof(struct device, report.member), __VA_ARGS__ \
    }

static const struct column columns[] = {
    ROW_COLUMNS,
    COLUMN(struct device, id, COLUMN_TEXT, .is_key = true),
    COLUMN(struct device, slot, COLUMN_INTEGER),
    { "device_group", COLUMN_TEXT, offsetof(struct device, group) },
    COLUMN(struct device, zone, COLUMN_TEXT),
    COLUMN(struct device, status, COLUMN_CHOICE, .choices = device_status_names),
    COLUMN(struct device, alert, COLUMN_INTEGER),
    COLUMN(struct device, is_stranger, COLUMN_INTEGER),
    COLUMN(struct device, created_ms, COLUMN_TIME),
    COLUMN(struct device, enrolled_ms, COLUMN_TIME),
    COLUMN(struct device, digest, COLUMN_TEXT),
    COLUMN(struct device, enrolled_by, COLUMN_TEXT),
    REPORT_COLUMN("policy_outcome", outcome, COLUMN_CHOICE, .choices = policy_outcome_names),
    REPORT_COLUMN("policy_revision", revision, COLUMN_INTEGER),
    REPORT_COLUMN("policy", policy, COLUMN_TEXT),
    REPORT_COLUMN("policy_version", version, COLUMN_INTEGER),
    REPORT_COLUMN("policy_error", error, COLUMN_TEXT),
    REPORT_COLUMN("policy_reported_ms", reported_ms, COLUMN_TIME),
    COLUMN(struct device, labels, COLUMN_TEXT),
};

const struct table device_table = {
    .name = "devices",
    TABLE_SHAPE(struct device, columns),
    .is_loaded = true,
};

const struct device *device_find(struct batch *batch, const char *id)
{
    return rows_find(&batch->rows, &device_table, &(struct key){ { id } });
}

const struct device *device_find_by_token(struct batch *batch, int64_t number, const char *digest)
{
    const struct device *device = rows_get(&batch->rows, &device_table, number);
    return device && device->digest && secret_equal(digest, device->digest) ? device : NULL;
}

void device_put_identity(GString *out, const struct device *device)
{
    json_put_text(out, "id", device->id);
    json_put_text(out, "group", device->group);
    json_put_raw(out, "labels", device->labels);
    if (device->zone)
        json_put_text(out, "tz", device->zone);
}

static void put_report(GString *out, const struct policy_report *report)
{
    json_begin_object(out, "report");
    json_put_text(out, "policy", report->policy);
    json_put_integer(out, "version", report->version);
    json_put_text(out, "outcome", policy_outcome_names[report->outcome]);
    if (report->error)
        json_put_text(out, "error", report->error);
    json_put_time(out, "reported_at", report->reported_ms);
    json_end_object(out);
}

void device_put_json(GString *out, const struct device *device, int64_t last_seen_ms)
{
    device_put_identity(out, device);
    json_put_text(out, "status", device_status_names[device->status]);
    if (last_seen_ms != 0)
        json_put_time(out, "last_seen", last_seen_ms);
    json_put_time(out, "created_at", device->created_ms);
    if (device->enrolled_ms != 0)
        json_put_time(out, "enrolled_at", device->enrolled_ms);
    if (device->report.outcome != POLICY_UNREPORTED)
        put_report(out, &device->report);
}
