#include "alerts/queue_alert.h"

#include "alerts/own_alert.h"
#include "base/json_write.h"

/* Each queue passes for a device, so that by default it has a digest of its own. */
static void write_event(GString *out, struct batch *batch, const struct queue_trouble *trouble)
{
    json_begin_object(out, NULL);
    json_put_time(out, "@timestamp", batch->now_ms);
    json_put_text(out, "device.id", arena_printf(&batch->arena, "detent/%s", trouble->queue));
    json_put_text(out, "queue", trouble->queue);
    if (trouble->task_id)
        json_put_text(out, "task.id", trouble->task_id);
    json_put_text(out, "message", trouble->message);
    json_end_object(out);
}

void queue_alert_raise(struct batch *batch, const struct queue_trouble *trouble)
{
    g_autoptr(GString) event = g_string_new(NULL);
    write_event(event, batch, trouble);

    struct rule rule = {
        .name = trouble->task_id ? "task-failed" : "queue-stalled",
        .severity = trouble->task_id ? SEVERITY_MEDIUM : SEVERITY_HIGH,
        .notify = trouble->channels,
    };
    own_alert_raise(batch, &rule, "queue", trouble->queue, event->str);
}
