#include "alerts/alert.h"

#include "base/json_write.h"
#include "model/uid.h"

static const struct column columns[] = {
    ROW_COLUMNS,
    COLUMN(struct alert, rule, COLUMN_TEXT),
    COLUMN(struct alert, severity, COLUMN_CHOICE, .choices = severity_names),
    COLUMN(struct alert, group_fields, COLUMN_TEXT),
    { "count", COLUMN_INTEGER, offsetof(struct alert, seen.count) },
    { "first_seen_ms", COLUMN_INTEGER, offsetof(struct alert, seen.first_ms) },
    { "last_seen_ms", COLUMN_INTEGER, offsetof(struct alert, seen.last_ms) },
    COLUMN(struct alert, first_ahead_ms, COLUMN_INTEGER),
    COLUMN(struct alert, last_ahead_ms, COLUMN_INTEGER),
    COLUMN(struct alert, created_ms, COLUMN_TIME),
    COLUMN(struct alert, nonce, COLUMN_INTEGER),
    COLUMN(struct alert, event, COLUMN_TEXT),
};

const struct table alert_table = {
    .name = "alerts",
    TABLE_SHAPE(struct alert, columns),
    .expires = true,
};

void alert_write_json(const struct alert *alert, GString *out)
{
    json_begin_object(out, NULL);
    json_put_text(out, "id", uid_format(&alert->row, alert->nonce).text);
    json_put_text(out, "rule", alert->rule);
    json_put_text(out, "severity", severity_names[alert->severity]);
    json_put_raw(out, "group", alert->group_fields);
    json_put_integer(out, "count", alert->seen.count);
    json_put_time(out, "first_seen", alert->seen.first_ms);
    json_put_time(out, "last_seen", alert->seen.last_ms);
    json_put_time(out, "created_at", alert->created_ms);
    json_put_raw(out, "event", alert->event);
    json_end_object(out);
}
