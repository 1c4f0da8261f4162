#include "events/event.h"

#include "base/json_write.h"

struct event_field *event_find(const struct event *event, const char *name)
{
    for (size_t i = 0; i < event->field_count; i++) {
        struct event_field *field = &event->fields[i];
        /* The first byte settles most comparisons without a call. */
        if (field->name[0] == name[0] && g_str_equal(field->name, name))
            return field;
    }
    return NULL;
}

const char *event_field_text(const struct event_field *field)
{
    if (!field || (field->is_literal && g_str_equal(field->value, "null")))
        return NULL;
    return field->value;
}

const char *event_get(const struct event *event, const char *name)
{
    return event_field_text(event_find(event, name));
}

void event_write_json(const struct event *event, GString *out)
{
    json_begin_object(out, NULL);
    for (size_t i = 0; i < event->field_count; i++) {
        const struct event_field *field = &event->fields[i];
        if (field->is_literal)
            json_put_raw(out, field->name, field->value);
        else
            json_put_text(out, field->name, field->value);
    }
    json_end_object(out);
}
