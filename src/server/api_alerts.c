/* The routes of alerts. */
#include "alerts/alert.h"
#include "server/api.h"
#include "server/listing.h"

static void write_alert(const void *row, GString *out)
{
    alert_write_json(row, out);
}

static void list_alerts(struct call *call)
{
    listing_start(call,
                  &(struct listing){ &alert_table, .member = "alerts", .write = write_alert });
}

const struct route alert_routes[] = {
    { METHOD_GET, "/v1/alerts", SCOPE_READ, list_alerts, { "limit", "before" } },
    { 0 },
};
