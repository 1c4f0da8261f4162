#include "event_samples.h"

#include "base/json_read.h"
#include "base/timestamp.h"
#include "base/zone.h"

struct collection {
    struct arena *arena;
    GArray *events;
    GString *json;
};

static bool collect(const struct event *event, void *context, G_GNUC_UNUSED GError **error)
{
    struct collection *collection = context;
    struct event copy = *event;
    copy.fields = ARENA_NEW(collection->arena, struct event_field, event->field_count);
    for (size_t i = 0; i < event->field_count; i++) {
        const struct event_field *field = &event->fields[i];
        g_assert_true(g_utf8_validate(field->value, -1, NULL));
        copy.fields[i] =
            (struct event_field){ arena_text(collection->arena, field->name),
                                  arena_text(collection->arena, field->value), field->is_literal };
    }
    g_array_append_val(collection->events, copy);

    size_t start = collection->json->len;
    event_write_json(event, collection->json);
    const char *line = collection->json->str + start;
    g_assert_null(strpbrk(line, "\r\n"));
    g_assert_nonnull(json_parse(collection->arena, bytes_of(line), 0, NULL));
    g_string_append_c(collection->json, '\n');
    return true;
}

struct samples samples_read(struct arena *arena, struct bytes text, struct sample_origin origin)
{
    g_autoptr(GTimeZone) zone = zone_open(origin.zone ? origin.zone : "UTC", NULL);
    struct event_origin full = { .format = origin.format,
                                 .sender = origin.sender,
                                 .zone = zone,
                                 .charset = origin.charset,
                                 .decoders = origin.decoders };
    g_assert_true(timestamp_parse(origin.now ? origin.now : SAMPLE_NOW, NULL, &full.received_ms));

    g_autoptr(GArray) events = g_array_new(false, false, sizeof(struct event));
    g_autoptr(GString) json = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    struct collection collection = { arena, events, json };
    bool is_read = event_read_all(text, &full, collect, &collection, &error);
    g_assert_true(is_read == !error);

    struct samples samples = { .events = ARENA_NEW(arena, struct event, events->len),
                               .count = events->len,
                               .json = arena_text(arena, json->str),
                               .error = error ? arena_text(arena, error->message) : NULL };
    for (size_t i = 0; i < samples.count; i++)
        samples.events[i] = g_array_index(events, struct event, i);
    return samples;
}

const struct event *sample_read(struct arena *arena, const char *text, struct sample_origin origin)
{
    struct samples samples = samples_read(arena, bytes_of(text), origin);
    g_assert_cmpstr(samples.error, ==, NULL);
    g_assert_cmpuint(samples.count, ==, 1);
    return samples.events;
}

const struct event *sample_line(struct arena *arena, const char *line)
{
    return sample_read(arena, line, (struct sample_origin){ 0 });
}

void sample_check(const struct event *event, const char *const *fields)
{
    for (; *fields; fields++) {
        g_auto(GStrv) parts = g_strsplit(*fields, "=", 2);
        if (g_strcmp0(event_get(event, parts[0]), parts[1]) == 0)
            continue;
        g_autoptr(GString) json = g_string_new(NULL);
        event_write_json(event, json);
        g_test_message("'%s' does not hold for %s", *fields, json->str);
        g_test_fail();
    }
}

void sample_check_line(const char *line, const char *const *fields)
{
    SCOPED_ARENA(arena);
    sample_check(sample_line(&arena, line), fields);
}
