#include "base/yaml_json.h"

#include "base/json_read.h"
#include "base/json_write.h"

static bool is_json_number(const char *text)
{
    SCOPED_ARENA(scratch);
    const struct json *json = json_parse(&scratch, bytes_of(text), 0, NULL);
    return json && json->type == JSON_NUMBER;
}

static void put_scalar(GString *out, const char *name, const struct yaml *scalar)
{
    static const char *const booleans[] = {
        "true", "True", "TRUE", "false", "False", "FALSE", NULL
    };
    if (scalar->is_plain && g_strv_contains(booleans, scalar->text))
        json_put_boolean(out, name, g_ascii_tolower(*scalar->text) == 't');
    else if (scalar->is_plain && is_json_number(scalar->text))
        json_put_raw(out, name, scalar->text);
    else
        json_put_text(out, name, scalar->text);
}

static void put_entries(GString *out, const struct yaml *collection)
{
    for (size_t i = 0; i < collection->count; i++)
        yaml_put_json(out, collection->entries[i].key, collection->entries[i].value);
}

void yaml_put_json(GString *out, const char *name, const struct yaml *value)
{
    switch (value->type) {
    case YAML_NULL:
        json_put_raw(out, name, "null");
        break;
    case YAML_SCALAR:
        put_scalar(out, name, value);
        break;
    case YAML_LIST:
        json_begin_array(out, name);
        put_entries(out, value);
        json_end_array(out);
        break;
    case YAML_MAPPING:
        json_begin_object(out, name);
        put_entries(out, value);
        json_end_object(out);
        break;
    }
}
