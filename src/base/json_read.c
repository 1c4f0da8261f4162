/* The only file that knows yajl. */
#include "base/json_read.h"

#include "base/error.h"

#include <yajl/yajl_parse.h>

enum {
    ENVELOPE_DEPTH_MAX = JSON_DEPTH_MAX + 16
};

struct level {
    struct json *container;
    struct json **tail;
};

struct reader {
    yajl_handle parser;
    struct arena *arena;
    struct bytes document;
    bool is_finishing; /* yajl has had the whole document, and counts bytes from zero again */
    size_t token_end;  /* of the token before the current one */
    unsigned depth;
    unsigned depth_max;
    unsigned tree_depth;
    size_t value_count;
    struct bytes name;
    struct json *root;
    struct level *levels;
};

/* Moves past the current token, and gives its bytes. */
static struct bytes take_token(struct reader *reader)
{
    size_t start = reader->token_end;
    reader->token_end =
        reader->is_finishing ? reader->document.length : yajl_get_bytes_consumed(reader->parser);

    const char *data = reader->document.data;
    while (g_ascii_isspace(data[start]) || data[start] == ',' || data[start] == ':')
        start++;
    return (struct bytes){ data + start, reader->token_end - start };
}

/* NULL for a value that lies below the tree. */
static struct json *add_value(struct reader *reader, enum json_type type)
{
    if (reader->depth > reader->tree_depth)
        return NULL;

    struct json *value = ARENA_NEW(reader->arena, struct json, 1);
    *value = (struct json){ .type = type, .raw = take_token(reader), .name = reader->name };
    reader->name = (struct bytes){ 0 };
    reader->value_count++;
    if (reader->depth == 0) {
        reader->root = value;
        return value;
    }
    struct level *parent = &reader->levels[reader->depth - 1];
    parent->container->count++;
    *parent->tail = value;
    parent->tail = &value->next;
    return value;
}

static bool is_within_limits(const struct reader *reader)
{
    return reader->depth <= reader->depth_max && reader->value_count <= JSON_VALUES_MAX;
}

static struct bytes copy_string(struct reader *reader, const unsigned char *text, size_t length)
{
    return arena_bytes(reader->arena, (struct bytes){ (const char *)text, length });
}

static int on_null(void *reader)
{
    add_value(reader, JSON_NULL);
    return is_within_limits(reader);
}

static int on_boolean(void *reader, G_GNUC_UNUSED int value)
{
    add_value(reader, JSON_BOOLEAN);
    return is_within_limits(reader);
}

static int on_number(void *reader, G_GNUC_UNUSED const char *text, G_GNUC_UNUSED size_t length)
{
    add_value(reader, JSON_NUMBER);
    return is_within_limits(reader);
}

static int on_string(void *reader, const unsigned char *text, size_t length)
{
    struct json *value = add_value(reader, JSON_STRING);
    if (value)
        value->string = copy_string(reader, text, length);
    return is_within_limits(reader);
}

static int on_name(void *context, const unsigned char *text, size_t length)
{
    struct reader *reader = context;
    if (reader->depth <= reader->tree_depth) {
        take_token(reader);
        reader->name = copy_string(reader, text, length);
    }
    return true;
}

static int open_container(struct reader *reader, enum json_type type)
{
    struct json *value = add_value(reader, type);
    if (value)
        reader->levels[reader->depth] = (struct level){ value, &value->first };
    reader->depth++;
    return is_within_limits(reader);
}

static int on_object(void *reader)
{
    return open_container(reader, JSON_OBJECT);
}

static int on_array(void *reader)
{
    return open_container(reader, JSON_ARRAY);
}

static int on_close(void *context)
{
    struct reader *reader = context;
    reader->depth--;
    if (reader->depth <= reader->tree_depth) {
        struct bytes *raw = &reader->levels[reader->depth].container->raw;
        reader->token_end = yajl_get_bytes_consumed(reader->parser);
        raw->length = (size_t)(reader->document.data + reader->token_end - raw->data);
    }
    return true;
}

static const yajl_callbacks callbacks = {
    .yajl_null = on_null,
    .yajl_boolean = on_boolean,
    .yajl_number = on_number,
    .yajl_string = on_string,
    .yajl_start_map = on_object,
    .yajl_map_key = on_name,
    .yajl_end_map = on_close,
    .yajl_start_array = on_array,
    .yajl_end_array = on_close,
};

/* yajl lets overlong UTF-8 and surrogates through, and takes two control characters for white
 * space. A value that is handed on byte for byte must hold neither. */
static bool check_bytes(struct bytes document, GError **error)
{
    if (document.length == 0)
        return error_set(error, "it is empty");

    const char *bad = NULL;
    if (!g_utf8_validate_len(document.data, document.length, &bad))
        return error_set(error, "byte %td is not UTF-8 text", bad - document.data + 1);
    if ((bad = memchr(document.data, '\f', document.length)) ||
        (bad = memchr(document.data, '\v', document.length)))
        return error_set(error, "byte %td is a control character", bad - document.data + 1);
    return true;
}

static bool explain_failure(const struct reader *reader, GError **error)
{
    if (reader->depth > reader->depth_max)
        return error_set(error, "it nests deeper than %u levels", reader->depth_max);
    if (reader->value_count > JSON_VALUES_MAX)
        return error_set(error, "it has more than %d values", JSON_VALUES_MAX);
    if (reader->is_finishing)
        return error_set(error, "it ends too early");

    unsigned char *cause = yajl_get_error(reader->parser, false, NULL, 0);
    error_set(error, "near byte %zu: %s", yajl_get_bytes_consumed(reader->parser),
              g_strchomp((char *)cause));
    yajl_free_error(reader->parser, cause);
    return false;
}

static bool read_document(struct reader *reader, GError **error)
{
    const unsigned char *data = (const unsigned char *)reader->document.data;
    if (yajl_parse(reader->parser, data, reader->document.length) != yajl_status_ok)
        return explain_failure(reader, error);

    reader->is_finishing = true;
    if (yajl_complete_parse(reader->parser) != yajl_status_ok)
        return explain_failure(reader, error);

    /* yajl overlooks an unfinished string after the value. */
    for (size_t i = reader->token_end; i < reader->document.length; i++)
        if (!g_ascii_isspace(data[i]))
            return error_set(error, "near byte %zu: text follows the value", i + 1);
    return true;
}

static struct json *parse(struct arena *arena, struct bytes document, unsigned tree_depth,
                          unsigned depth_max, GError **error)
{
    if (!check_bytes(document, error))
        return NULL;

    struct level levels[ENVELOPE_DEPTH_MAX + 1];
    struct reader reader = { .arena = arena,
                             .document = document,
                             .depth_max = depth_max,
                             .tree_depth = tree_depth,
                             .levels = levels };
    reader.parser = yajl_alloc(&callbacks, NULL, &reader);
    yajl_config(reader.parser, yajl_dont_validate_strings, true);
    bool is_valid = read_document(&reader, error);
    yajl_free(reader.parser);
    return is_valid ? reader.root : NULL;
}

struct json *json_parse(struct arena *arena, struct bytes document, unsigned tree_depth,
                        GError **error)
{
    return parse(arena, document, tree_depth, JSON_DEPTH_MAX, error);
}

struct json *json_parse_envelope(struct arena *arena, struct bytes document, unsigned tree_depth,
                                 GError **error)
{
    return parse(arena, document, tree_depth, ENVELOPE_DEPTH_MAX, error);
}

const struct json *json_member(const struct json *object, const char *name)
{
    if (!object || object->type != JSON_OBJECT)
        return NULL;

    size_t length = strlen(name);
    for (const struct json *member = object->first; member; member = member->next)
        if (member->name.length == length && memcmp(member->name.data, name, length) == 0)
            return member;
    return NULL;
}

enum surrogate_half {
    HALF_NONE,
    HALF_HIGH,
    HALF_LOW,
};

static enum surrogate_half surrogate_half_at(const char *escape)
{
    if (escape[0] != '\\' || escape[1] != 'u' || g_ascii_tolower(escape[2]) != 'd')
        return HALF_NONE;
    int digit = g_ascii_xdigit_value(escape[3]);
    if (digit < 0x8)
        return HALF_NONE;
    return digit < 0xc ? HALF_HIGH : HALF_LOW;
}

bool json_has_lone_surrogate(const struct json *string)
{
    const size_t escape_length = strlen("\\ud800");
    const char *end = string->raw.data + string->raw.length;
    for (const char *at = string->raw.data; at < end; at += *at == '\\' ? 2 : 1) {
        enum surrogate_half half = surrogate_half_at(at);
        if (half == HALF_NONE)
            continue;
        at += escape_length;
        if (half == HALF_LOW || surrogate_half_at(at) != HALF_LOW)
            return true;
    }
    return false;
}

bool json_get_integer(const struct json *value, int64_t *integer)
{
    char digits[sizeof "-9223372036854775808"] = { 0 };
    if (value->type != JSON_NUMBER || value->raw.length >= sizeof digits)
        return false;

    memcpy(digits, value->raw.data, value->raw.length);
    return g_ascii_string_to_signed(digits, 10, INT64_MIN, INT64_MAX, integer, NULL);
}

const char *json_text(struct arena *arena, const struct json *value)
{
    if (!value || value->type == JSON_NULL)
        return NULL;
    return value->type == JSON_STRING ? value->string.data : arena_copy(arena, value->raw);
}
