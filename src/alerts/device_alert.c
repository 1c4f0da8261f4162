#include "alerts/device_alert.h"

#include "alerts/own_alert.h"
#include "base/json_write.h"
#include "devices/device.h"

static const char *describe(struct arena *arena, const struct device_news *news)
{
    if (news->device->status == DEVICE_ACTIVE)
        return arena_printf(arena, "Device %s is heard again.", news->device->id);
    return arena_printf(arena, "Device %s has not been heard for %s.", news->device->id,
                        duration_format(news->settings->silence_ms).text);
}

/* The event is the server's, and not the device's. So by default all share one digest, and a
 * network that fails makes a few notifications. */
static void write_event(GString *out, struct batch *batch, const struct device_news *news)
{
    json_begin_object(out, NULL);
    json_put_time(out, "@timestamp", batch->now_ms);
    json_put_text(out, "device.id", "detent/devices");
    json_put_text(out, "host.name", news->device->id);
    json_put_text(out, "device.group", news->device->group);
    if (news->last_seen_ms != 0)
        json_put_time(out, "device.last_seen", news->last_seen_ms);
    json_put_text(out, "message", describe(&batch->arena, news));
    json_end_object(out);
}

void device_alert_raise(struct batch *batch, const struct device_news *news)
{
    bool is_silent = news->device->status == DEVICE_SILENT;
    struct rule rule = {
        .name = is_silent ? "device-silent" : "device-returned",
        .severity = is_silent ? SEVERITY_HIGH : SEVERITY_INFORMATIONAL,
        .notify = news->settings->notify,
    };
    g_autoptr(GString) event = g_string_new(NULL);
    write_event(event, batch, news);
    own_alert_raise(batch, &rule, "device.id", news->device->id, event->str);
}
