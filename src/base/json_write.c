#include "base/json_write.h"

#include "base/timestamp.h"

static bool needs_escape(unsigned char byte)
{
    return byte < ' ' || byte == '"' || byte == '\\';
}

static void append_escape(GString *out, unsigned char byte)
{
    if (byte == '\n')
        g_string_append(out, "\\n");
    else if (byte < ' ')
        g_string_append_printf(out, "\\u%04x", byte);
    else
        g_string_append_printf(out, "\\%c", byte);
}

static void append_quoted(GString *out, const char *text)
{
    g_string_append_c(out, '"');
    while (*text) {
        const char *end = text;
        while (!needs_escape((unsigned char)*end))
            end++;
        g_string_append_len(out, text, end - text);
        if (*end)
            append_escape(out, (unsigned char)*end++);
        text = end;
    }
    g_string_append_c(out, '"');
}

static bool is_simple(unsigned char byte)
{
    return byte < 0x80 && !needs_escape(byte);
}

/* Nearly every text is ASCII that needs no escape, and takes one pass and one copy. */
static void append_string(GString *out, const char *text)
{
    size_t length = 0;
    while (is_simple((unsigned char)text[length]))
        length++;
    if (text[length] == '\0') {
        size_t start = out->len;
        char *quoted = g_string_set_size(out, start + length + 2)->str + start;
        quoted[0] = quoted[length + 1] = '"';
        memcpy(quoted + 1, text, length);
        return;
    }
    g_autofree char *repaired = NULL;
    if (!g_utf8_validate(text, -1, NULL))
        text = repaired = g_utf8_make_valid(text, -1);
    append_quoted(out, text);
}

static void begin_value(GString *out, const char *name)
{
    if (out->len > 0) {
        char last = out->str[out->len - 1];
        if (last != '{' && last != '[' && last != '\n')
            g_string_append_c(out, ',');
    }
    if (name) {
        append_string(out, name);
        g_string_append_c(out, ':');
    }
}

void json_begin_object(GString *out, const char *name)
{
    begin_value(out, name);
    g_string_append_c(out, '{');
}

void json_end_object(GString *out)
{
    g_string_append_c(out, '}');
}

void json_begin_array(GString *out, const char *name)
{
    begin_value(out, name);
    g_string_append_c(out, '[');
}

void json_end_array(GString *out)
{
    g_string_append_c(out, ']');
}

void json_put_text(GString *out, const char *name, const char *text)
{
    begin_value(out, name);
    if (text)
        append_string(out, text);
    else
        g_string_append(out, "null");
}

void json_put_integer(GString *out, const char *name, int64_t value)
{
    char digits[sizeof "-9223372036854775808"];
    g_snprintf(digits, sizeof digits, "%" G_GINT64_FORMAT, value);
    json_put_raw(out, name, digits);
}

void json_put_boolean(GString *out, const char *name, bool value)
{
    json_put_raw(out, name, value ? "true" : "false");
}

void json_put_time(GString *out, const char *name, int64_t time_ms)
{
    begin_value(out, name);
    append_quoted(out, timestamp_format(time_ms).text);
}

void json_put_raw(GString *out, const char *name, const char *json)
{
    begin_value(out, name);
    g_string_append(out, json);
}
