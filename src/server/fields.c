#include "server/fields.h"

#include "base/duration.h"
#include "base/text.h"
#include "base/timestamp.h"

#include <inttypes.h>

enum {
    QUOTED_NAME_BYTES_MAX = 100
};

static const struct problem problem_invalid_json = { STATUS_BAD_REQUEST, "INVALID_JSON" };

const struct json *fields_parse_body(struct call *call, unsigned tree_depth)
{
    static const struct json empty_object = { .type = JSON_OBJECT };
    if (call->body.length == 0)
        return &empty_object;

    g_autoptr(GError) error = NULL;
    const struct json *body =
        json_parse(&call->arena, text_skip_byte_order_mark(call->body), tree_depth, &error);
    if (!body)
        answer_problem(&call->answer, &problem_invalid_json, "The body is not JSON: %s",
                       error->message);
    return body;
}

const char *fields_path(struct call *call, const struct place *place, const char *name)
{
    return place ? arena_printf(&call->arena, "%s[%zu].%s", place->array, place->index, name)
                 : name;
}

static bool is_in_range(const struct field *field, int64_t value)
{
    return value >= field->min && value <= field->max;
}

static bool is_clean_string(const struct json *value)
{
    return value->type == JSON_STRING && text_is_plain(value->string) &&
           !json_has_lone_surrogate(value);
}

static bool is_whole_string(const struct json *value)
{
    return value->type == JSON_STRING && !json_has_lone_surrogate(value) &&
           g_utf8_validate_len(value->string.data, value->string.length, NULL);
}

static bool read_time(const struct json *value, int64_t *time_ms)
{
    if (is_clean_string(value))
        return timestamp_parse(value->string.data, NULL, time_ms);
    return json_get_integer(value, time_ms) && *time_ms >= 0 && *time_ms <= TIMESTAMP_MS_MAX;
}

static bool read_value(struct arena *arena, const struct json *value, const struct field *field,
                       void *member)
{
    switch (field->type) {
    case FIELD_NAME:
        *(const char **)member = value->string.data;
        return is_clean_string(value) && is_in_range(field, (int64_t)value->string.length);
    case FIELD_TEXT:
        if (value->type == JSON_STRING)
            *(const char **)member = text_repair(arena, value->string, (size_t)field->max);
        return value->type == JSON_STRING;
    case FIELD_PROSE:
        *(const char **)member = value->string.data;
        return is_whole_string(value) && is_in_range(field, (int64_t)value->string.length);
    case FIELD_JSON:
        *(const char **)member = arena_copy(arena, value->raw);
        return is_in_range(field, (int64_t)value->raw.length);
    case FIELD_BOOLEAN:
        *(bool *)member = value->raw.data[0] == 't';
        return value->type == JSON_BOOLEAN;
    case FIELD_INTEGER:
        return json_get_integer(value, member) && is_in_range(field, *(int64_t *)member);
    case FIELD_DURATION:
        return is_clean_string(value) && duration_parse(value->string.data, member) &&
               is_in_range(field, *(int64_t *)member);
    case FIELD_TIME:
        return read_time(value, member);
    case FIELD_ARRAY:
        *(const struct json **)member = value;
        return value->type == JSON_ARRAY && is_in_range(field, (int64_t)value->count);
    }
    g_assert_not_reached();
}

static const char *describe(struct arena *arena, const struct field *field)
{
    switch (field->type) {
    case FIELD_NAME:
        return arena_printf(arena,
                            "a string of %" PRId64 " to %" PRId64 " bytes, with no control "
                            "characters",
                            field->min, field->max);
    case FIELD_TEXT:
        return "a string";
    case FIELD_PROSE:
        return arena_printf(arena, "a string of %" PRId64 " to %" PRId64 " bytes, with no NUL",
                            field->min, field->max);
    case FIELD_JSON:
        return arena_printf(arena, "at most %" PRId64 " bytes of JSON", field->max);
    case FIELD_BOOLEAN:
        return "true or false";
    case FIELD_INTEGER:
        return arena_printf(arena, "an integer from %" PRId64 " to %" PRId64, field->min,
                            field->max);
    case FIELD_DURATION:
        return arena_printf(arena,
                            "a duration from %s to %s, as a string of whole numbers with units "
                            "such as '30s' or '1s500ms'",
                            duration_format(field->min).text, duration_format(field->max).text);
    case FIELD_TIME:
        return "a time from 1970 to 9999: RFC 3339 with an offset, such as "
               "'2030-01-31T09:00:00Z', or milliseconds since 1970 as an integer";
    case FIELD_ARRAY:
        return arena_printf(arena, "an array of at most %" PRId64 " entries", field->max);
    }
    g_assert_not_reached();
}

static bool refuse_value(struct call *call, const struct field *field, const struct place *place)
{
    return answer_problem(&call->answer,
                          field->type == FIELD_JSON ? &problem_too_large : &problem_invalid_field,
                          "Field '%s' must be %s.", fields_path(call, place, field->name),
                          describe(&call->arena, field));
}

static bool refuse_unknown(struct call *call, const struct json *member, const struct field *fields,
                           const struct place *place)
{
    g_autoptr(GString) known = g_string_new(NULL);
    for (; fields->name; fields++)
        g_string_append_printf(known, "%s%s", known->len > 0 ? ", " : "", fields->name);

    const char *name = text_repair(&call->arena, member->name, QUOTED_NAME_BYTES_MAX);
    return answer_problem(&call->answer, &problem_unknown_field,
                          "There is no field '%s'. This request takes: %s.",
                          fields_path(call, place, name), known->len > 0 ? known->str : "none");
}

static const struct field *find_field(const struct field *fields, struct bytes name)
{
    for (; fields->name; fields++)
        if (g_str_equal(fields->name, name.data) && strlen(fields->name) == name.length)
            return fields;
    return NULL;
}

static bool read_members(struct call *call, const struct json *object, const struct field *fields,
                         void *target, const struct place *place)
{
    uint32_t seen = 0;
    for (const struct json *member = object->first; member; member = member->next) {
        const struct field *field = find_field(fields, member->name);
        if (!field)
            return refuse_unknown(call, member, fields, place);

        uint32_t bit = UINT32_C(1) << (field - fields);
        if (seen & bit)
            return answer_problem(&call->answer, &problem_invalid_field,
                                  "Field '%s' is given twice.",
                                  fields_path(call, place, field->name));
        seen |= bit;

        bool is_absent = member->type == JSON_NULL && !field->is_required;
        if (!is_absent && !read_value(&call->arena, member, field, (char *)target + field->offset))
            return refuse_value(call, field, place);
    }
    return true;
}

bool fields_read(struct call *call, const struct json *object, const struct field *fields,
                 void *target, const struct place *place)
{
    if (object->type != JSON_OBJECT && place)
        return answer_problem(&call->answer, &problem_invalid_field,
                              "Entry '%s[%zu]' must be an object.", place->array, place->index);
    if (object->type != JSON_OBJECT)
        return answer_problem(&call->answer, &problem_invalid_json, "The body must be an object.");
    if (!read_members(call, object, fields, target, place))
        return false;

    for (; fields->name; fields++)
        if (fields->is_required && !json_member(object, fields->name))
            return answer_problem(&call->answer, &problem_invalid_field, "Field '%s' is missing.",
                                  fields_path(call, place, fields->name));
    return true;
}

bool fields_read_body(struct call *call, const struct field *fields, void *target)
{
    const struct json *body = fields_parse_body(call, 1);
    return body && fields_read(call, body, fields, target, NULL);
}

bool fields_read_none(struct call *call)
{
    static const struct field no_fields[] = { { 0 } };
    return fields_read_body(call, no_fields, NULL);
}

bool fields_join_names(struct call *call, const struct name_list *list, const struct json *array,
                       const char **joined)
{
    char **names = ARENA_NEW(&call->arena, char *, array->count + 1);
    size_t count = 0;
    for (const struct json *entry = array->first; entry; entry = entry->next) {
        if (entry->type != JSON_STRING || !text_is_plain(entry->string) ||
            !list->is_valid(entry->string.data))
            return answer_problem(&call->answer, &problem_invalid_field,
                                  "Entry '%s[%zu]' must be %s.", list->field, count, list->rule);
        names[count++] = (char *)entry->string.data;
    }
    g_autofree char *text = g_strjoinv(" ", names);
    *joined = arena_text(&call->arena, text);
    return true;
}
