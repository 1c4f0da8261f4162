#include "alerts/own_alert.h"

#include "alerts/detect.h"
#include "alerts/feature.h"
#include "alerts/hits.h"
#include "base/json_write.h"

void own_alert_raise(struct batch *batch, const struct rule *rule, const char *field,
                     const char *value, const char *event)
{
    g_autoptr(GString) group_fields = g_string_new(NULL);
    json_begin_object(group_fields, NULL);
    json_put_text(group_fields, field, value);
    json_end_object(group_fields);

    g_autoptr(GString) message = g_string_new(NULL);
    hits_pack_head(message, rule, alerts_of(batch)->settings->channels, group_fields->str);
    hit_pack(message, &(struct hit){ batch->now_ms, 1, event });
    batch_send(batch, &hits_message, shard_of_pair(rule->name, group_fields->str),
               pack_result(message));
}
