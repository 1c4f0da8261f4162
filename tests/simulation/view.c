#include "view.h"

#include "base/timestamp.h"

static const struct json *require(const struct json *object, const char *name)
{
    const struct json *member = json_member(object, name);
    if (!member)
        g_error("no '%s' in %.*s", name, (int)object->raw.length, object->raw.data);
    return member;
}

const char *view_text(const struct json *object, const char *name)
{
    const struct json *member = require(object, name);
    g_assert_cmpint(member->type, ==, JSON_STRING);
    return member->string.data;
}

bool view_is(const struct json *object, const char *name, const char *text)
{
    return g_str_equal(view_text(object, name), text);
}

bool view_boolean(const struct json *object, const char *name)
{
    return view_is_raw(object, name, "true");
}

int64_t view_integer(const struct json *object, const char *name)
{
    int64_t integer = 0;
    g_assert_true(json_get_integer(require(object, name), &integer));
    return integer;
}

int64_t view_time(const struct json *object, const char *name)
{
    int64_t time_ms = 0;
    g_assert_true(timestamp_parse(view_text(object, name), NULL, &time_ms));
    return time_ms;
}

const struct json *view_first(const struct json *object, const char *name)
{
    return require(object, name)->first;
}

bool view_is_raw(const struct json *object, const char *name, const char *raw)
{
    struct bytes written = require(object, name)->raw;
    return written.length == strlen(raw) && memcmp(written.data, raw, written.length) == 0;
}
