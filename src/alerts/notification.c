#include "alerts/notification.h"

#include "alerts/channel_queue.h"
#include "alerts/digest_collect.h"
#include "base/json_read.h"
#include "base/json_write.h"
#include "tasks/requests.h"

enum {
    URGENT_PRIORITY = 1
};

void notification_send(struct batch *batch, unsigned shard, const struct notification *notification)
{
    struct row origin = { rows_new_number(&batch->rows), shard };
    struct uid id = uid_format(&origin, uid_new_nonce(&batch->rng));

    g_autoptr(GString) body = g_string_new(NULL);
    json_begin_object(body, NULL);
    json_put_text(body, "id", id.text);
    json_put_text(body, "channel", notification->channel);
    json_put_raw(body, "group", notification->group_fields);
    json_put_integer(body, "count", notification->count);
    json_put_time(body, "created_at", batch->now_ms);
    json_begin_array(body, "alerts");
    for (size_t i = 0; i < notification->listed_count; i++)
        json_put_raw(body, NULL, notification->alerts[i]);
    json_end_array(body);
    json_end_object(body);

    struct task_spec task = {
        .id = id.text,
        .payload = body->str,
        .priority = notification->is_urgent ? URGENT_PRIORITY : 0,
    };
    task_send(batch, channel_queue_name(&batch->arena, notification->channel), &task);
}

/* The member, if it is there and of this type. */
static const struct json *member_of(const struct json *object, const char *name,
                                    enum json_type type)
{
    const struct json *member = object ? json_member(object, name) : NULL;
    return member && member->type == type ? member : NULL;
}

void notification_return(struct batch *batch, const char *payload)
{
    SCOPED_ARENA(scratch);
    const struct json *body = json_parse(&scratch, bytes_of(payload), 3, NULL);
    const struct json *channel = member_of(body, "channel", JSON_STRING);
    const struct json *group = member_of(body, "group", JSON_OBJECT);
    const struct json *total = member_of(body, "count", JSON_NUMBER);
    const struct json *alerts = member_of(body, "alerts", JSON_ARRAY);
    int64_t count = 0;
    if (!channel || !group || !alerts || !total || !json_get_integer(total, &count))
        return;

    struct digest_item item = {
        .channel = channel->string.data,
        .group_fields = arena_copy(&scratch, group->raw),
    };
    for (const struct json *alert = alerts->first; alert; alert = alert->next) {
        const struct json *id = member_of(alert, "id", JSON_STRING);
        item.alert_number = id ? uid_row_number(id->string.data) : 0;
        item.alert = arena_copy(&scratch, alert->raw);

        /* The last one also stands for those that were cut from the list. */
        item.count = alert->next ? 1 : MAX(count - (int64_t)alerts->count + 1, 1);
        digest_send(batch, &digest_join_message, &item);
    }
}
