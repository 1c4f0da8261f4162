/* Built on libyaml's events: its own loader takes duplicate keys and cycles, and bounds nothing. */
#include "base/yaml_read.h"

#include "base/error.h"
#include "base/text.h"

#include <yaml.h>

struct anchor {
    const struct yaml *value;
    size_t tree_bytes;
    size_t height;
};

struct reader {
    struct arena *arena;
    struct bytes text;
    const char *path;
    GError **error;

    yaml_parser_t parser;
    yaml_event_t event;  /* the current one */
    GHashTable *anchors; /* name -> struct anchor; only of values that are complete */
    GString *keys;       /* those that lead to the current value, each with a dot before it */
    size_t tree_bytes;
    size_t depth;
    size_t deepest; /* the depth that the current value has reached */
};

static bool looks_secret(const char *text)
{
    const size_t word_bytes_max = 23;
    size_t word_bytes = 0;
    for (; *text && word_bytes <= word_bytes_max && !strchr("/=@?+", *text); text++)
        word_bytes = g_ascii_isalnum(*text) ? word_bytes + 1 : 0;
    return *text || word_bytes > word_bytes_max;
}

const char *yaml_quotable(const char *text)
{
    return looks_secret(text) || strlen(text) > 128 || !text_is_plain(bytes_of(text)) ? "..."
                                                                                      : text;
}

static size_t current_line(const struct reader *reader)
{
    return reader->event.start_mark.line + 1;
}

static bool refuse(const struct reader *reader, size_t line, const char *cause)
{
    if (reader->keys->len == 0)
        return error_set(reader->error, "%s:%zu: %s", reader->path, line, cause);
    return error_set(reader->error, "%s:%zu: %s: %s", reader->path, line, reader->keys->str + 1,
                     cause);
}

static size_t line_at(struct bytes text, size_t offset)
{
    size_t line = 1;
    for (size_t i = 0; i < MIN(offset, text.length); i++)
        line += text.data[i] == '\n';
    return line;
}

static bool is_indented_with_tab(struct bytes text, size_t line)
{
    size_t offset = 0;
    for (; offset < text.length && line > 1; offset++)
        line -= text.data[offset] == '\n';
    while (offset < text.length && text.data[offset] == ' ')
        offset++;
    return offset < text.length && text.data[offset] == '\t';
}

/* The character with which the parser could begin no value, as in the cron expressions "@daily"
 * and "* * * * *"; otherwise NUL. */
static char mark_that_needs_quotes(const struct reader *reader)
{
    const yaml_parser_t *parser = &reader->parser;
    if (parser->error != YAML_SCANNER_ERROR)
        return '\0';

    /* The parser counts characters, and each has one byte that is no continuation. */
    struct bytes text = text_skip_byte_order_mark(reader->text);
    size_t count = 0;
    for (size_t i = 0; i < text.length; i++) {
        char byte = text.data[i];
        if ((byte & 0xC0) != 0x80 && count++ == parser->context_mark.index &&
            (byte == '*' || byte == '@'))
            return byte;
    }
    return '\0';
}

static bool refuse_syntax(const struct reader *reader)
{
    const yaml_parser_t *parser = &reader->parser;
    g_assert(parser->error != YAML_MEMORY_ERROR);
    if (parser->error == YAML_READER_ERROR)
        return error_set(reader->error, "%s:%zu: not UTF-8 text: %s", reader->path,
                         line_at(reader->text, parser->problem_offset), parser->problem);

    size_t line = parser->problem_mark.line + 1;
    if (parser->error == YAML_SCANNER_ERROR && is_indented_with_tab(reader->text, line))
        return error_set(reader->error, "%s:%zu: not valid YAML: indent with spaces, not tabs",
                         reader->path, line);

    char mark = mark_that_needs_quotes(reader);
    if (mark)
        return error_set(reader->error,
                         "%s:%zu: not valid YAML: put quotes around a value that starts with %c",
                         reader->path, line, mark);

    size_t context_line = parser->context_mark.line + 1;
    if (!parser->context || context_line == line)
        return error_set(reader->error, "%s:%zu: not valid YAML: %s", reader->path, line,
                         parser->problem);
    return error_set(reader->error, "%s:%zu: not valid YAML: %s %s that starts on line %zu",
                     reader->path, line, parser->problem, parser->context, context_line);
}

static bool advance(struct reader *reader)
{
    yaml_event_delete(&reader->event);
    return yaml_parser_parse(&reader->parser, &reader->event) || refuse_syntax(reader);
}

/* Counts a part of the tree, which reaches `height` levels below the current one. */
static bool admit(struct reader *reader, size_t tree_bytes, size_t height)
{
    reader->tree_bytes += tree_bytes;
    reader->deepest = MAX(reader->deepest, reader->depth + height);
    if (reader->deepest > YAML_DEPTH_MAX)
        return refuse(reader, current_line(reader), "nested too deeply");
    if (reader->tree_bytes > YAML_TREE_BYTES_MAX)
        return refuse(reader, current_line(reader), "too many values, with aliases written out");
    return true;
}

static bool read_scalar(struct reader *reader, struct yaml *scalar)
{
    static const char *const nulls[] = { "", "~", "null", "Null", "NULL", NULL };

    const yaml_event_t *event = &reader->event;
    struct bytes text = { (const char *)event->data.scalar.value, event->data.scalar.length };
    if (memchr(text.data, '\0', text.length))
        return refuse(reader, scalar->line, "text cannot hold a NUL");

    scalar->text = arena_copy(reader->arena, text);
    scalar->is_plain = event->data.scalar.plain_implicit;
    bool is_null = scalar->is_plain && g_strv_contains(nulls, scalar->text);
    scalar->type = is_null ? YAML_NULL : YAML_SCALAR;
    return admit(reader, text.length, 0);
}

static const struct yaml *read_value(struct reader *reader);

static bool read_element(struct reader *reader, GArray *entries)
{
    struct yaml_entry entry = { .line = current_line(reader) };
    entry.value = read_value(reader);
    g_array_append_val(entries, entry);
    return entry.value != NULL;
}

static bool read_member(struct reader *reader, GArray *entries, GHashTable *keys)
{
    struct yaml_entry entry = { .line = current_line(reader) };
    const struct yaml *key = read_value(reader);
    if (!key)
        return false;
    if (!key->text)
        return refuse(reader, entry.line, "a key must be text, and not a list or a mapping");

    size_t outer_length = reader->keys->len;
    g_string_append_printf(reader->keys, ".%s", yaml_quotable(key->text));
    if (!g_hash_table_add(keys, (char *)key->text))
        return refuse(reader, entry.line, "is given twice");
    if (!advance(reader) || !(entry.value = read_value(reader)))
        return false;
    g_string_truncate(reader->keys, outer_length);

    entry.key = key->text;
    g_array_append_val(entries, entry);
    return true;
}

/* Adds the entries of `source` whose keys are not yet taken. */
static bool merge_mapping(struct reader *reader, const struct yaml_entry *source, GArray *entries,
                          GHashTable *keys)
{
    const struct yaml *mapping = source->value;
    if (mapping->type != YAML_MAPPING)
        return refuse(reader, source->line, "<< takes a mapping, or a list of mappings");

    for (size_t i = 0; i < mapping->count; i++)
        if (g_hash_table_add(keys, (char *)mapping->entries[i].key))
            g_array_append_val(entries, mapping->entries[i]);
    return true;
}

/* Runs once a mapping is complete, since its own keys win wherever "<<" stands among them. */
static bool resolve_merge_key(struct reader *reader, GArray *entries, GHashTable *keys)
{
    if (!g_hash_table_contains(keys, "<<"))
        return true;

    guint index = 0;
    while (!g_str_equal(g_array_index(entries, struct yaml_entry, index).key, "<<"))
        index++;
    struct yaml_entry merge = g_array_index(entries, struct yaml_entry, index);
    g_array_remove_index(entries, index);

    if (merge.value->type != YAML_LIST)
        return merge_mapping(reader, &merge, entries, keys);
    for (size_t i = 0; i < merge.value->count; i++)
        if (!merge_mapping(reader, &merge.value->entries[i], entries, keys))
            return false;
    return true;
}

static bool read_elements(struct reader *reader, GArray *entries)
{
    while (advance(reader)) {
        if (reader->event.type == YAML_SEQUENCE_END_EVENT)
            return true;
        if (!read_element(reader, entries))
            return false;
    }
    return false;
}

static bool read_members(struct reader *reader, GArray *entries)
{
    g_autoptr(GHashTable) keys = g_hash_table_new(g_str_hash, g_str_equal);
    while (advance(reader)) {
        if (reader->event.type == YAML_MAPPING_END_EVENT)
            return resolve_merge_key(reader, entries, keys);
        if (!read_member(reader, entries, keys))
            return false;
    }
    return false;
}

static bool read_collection(struct reader *reader, struct yaml *collection)
{
    bool is_list = reader->event.type == YAML_SEQUENCE_START_EVENT;
    g_autoptr(GArray) entries = g_array_new(false, false, sizeof(struct yaml_entry));
    reader->depth++;
    if (!(is_list ? read_elements(reader, entries) : read_members(reader, entries)))
        return false;
    reader->depth--;

    struct yaml_entry *kept = ARENA_NEW(reader->arena, struct yaml_entry, entries->len);
    for (guint i = 0; i < entries->len; i++)
        kept[i] = g_array_index(entries, struct yaml_entry, i);
    collection->type = is_list ? YAML_LIST : YAML_MAPPING;
    collection->entries = kept;
    collection->count = entries->len;
    return true;
}

/* What may be written before a value. Each is NULL if it is absent. */
struct properties {
    const yaml_char_t *anchor;
    const yaml_char_t *tag;
};

static struct properties properties_of(const yaml_event_t *event)
{
    if (event->type == YAML_SCALAR_EVENT)
        return (struct properties){ event->data.scalar.anchor, event->data.scalar.tag };
    if (event->type == YAML_SEQUENCE_START_EVENT)
        return (struct properties){ event->data.sequence_start.anchor,
                                    event->data.sequence_start.tag };
    return (struct properties){ event->data.mapping_start.anchor, event->data.mapping_start.tag };
}

static const struct yaml *read_literal(struct reader *reader)
{
    /* To ignore a tag would read `!important` as nothing, and `!env NAME` as NAME. */
    const char *tag = (const char *)properties_of(&reader->event).tag;
    if (tag && !g_str_equal(tag, YAML_STR_TAG)) {
        refuse(reader, current_line(reader),
               "tags are not supported; quote text that starts with !");
        return NULL;
    }
    if (!admit(reader, sizeof(struct yaml) + sizeof(struct yaml_entry), 1))
        return NULL;

    struct yaml *value = ARENA_NEW(reader->arena, struct yaml, 1);
    value->line = current_line(reader);
    bool is_scalar = reader->event.type == YAML_SCALAR_EVENT;
    return (is_scalar ? read_scalar(reader, value) : read_collection(reader, value)) ? value : NULL;
}

/* Also measures the value, so that each alias can be charged what a copy would cost. */
static const struct yaml *read_anchored(struct reader *reader, char *name)
{
    size_t bytes_before = reader->tree_bytes;
    size_t deepest_before = reader->deepest;
    reader->deepest = reader->depth;

    struct anchor *anchor = ARENA_NEW(reader->arena, struct anchor, 1);
    anchor->value = read_literal(reader);
    anchor->tree_bytes = reader->tree_bytes - bytes_before;
    anchor->height = reader->deepest - reader->depth;
    g_hash_table_insert(reader->anchors, name, anchor);

    reader->deepest = MAX(reader->deepest, deepest_before);
    return anchor->value;
}

static const struct yaml *read_alias(struct reader *reader)
{
    const struct anchor *anchor =
        g_hash_table_lookup(reader->anchors, reader->event.data.alias.anchor);
    if (!anchor) {
        refuse(reader, current_line(reader),
               "the alias names no earlier anchor; quote text that starts with *");
        return NULL;
    }
    return admit(reader, anchor->tree_bytes, anchor->height) ? anchor->value : NULL;
}

/* Starts at the value's first event, and stops at its last. */
static const struct yaml *read_value(struct reader *reader)
{
    if (reader->event.type == YAML_ALIAS_EVENT)
        return read_alias(reader);

    const char *anchor = (const char *)properties_of(&reader->event).anchor;
    return anchor ? read_anchored(reader, arena_text(reader->arena, anchor)) : read_literal(reader);
}

static bool read_stream(struct reader *reader, GPtrArray *roots, bool takes_several)
{
    while (advance(reader)) {
        if (reader->event.type == YAML_STREAM_END_EVENT)
            return true;
        if (reader->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        if (roots->len > 0 && !takes_several)
            return refuse(reader, current_line(reader),
                          "a second document starts; only one is read");

        const struct yaml *root = advance(reader) ? read_value(reader) : NULL;
        if (!root)
            return false;
        g_ptr_array_add(roots, (void *)root);
    }
    return false;
}

static GPtrArray *parse(struct arena *arena, struct bytes text, const char *path,
                        bool takes_several, GError **error)
{
    if (text.length > YAML_TEXT_BYTES_MAX) {
        error_set(error, "%s:%zu: the file is longer than %zu MiB", path,
                  line_at(text, YAML_TEXT_BYTES_MAX), YAML_TEXT_BYTES_MAX / MIB);
        return NULL;
    }
    g_autoptr(GHashTable) anchors = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) keys = g_string_new(NULL);
    struct reader reader = { arena, text, path, error, .anchors = anchors, .keys = keys };

    int is_ready = yaml_parser_initialize(&reader.parser);
    g_assert(is_ready);
    yaml_parser_set_input_string(&reader.parser, (const yaml_char_t *)text.data, text.length);
    g_autoptr(GPtrArray) roots = g_ptr_array_new();
    bool is_read = read_stream(&reader, roots, takes_several);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    return is_read ? g_steal_pointer(&roots) : NULL;
}

const struct yaml *yaml_parse(struct arena *arena, struct bytes text, const char *path,
                              GError **error)
{
    static const struct yaml nothing = { .type = YAML_NULL, .line = 1, .text = "" };

    g_autoptr(GPtrArray) roots = parse(arena, text, path, false, error);
    if (!roots)
        return NULL;
    return roots->len > 0 ? roots->pdata[0] : &nothing;
}

GPtrArray *yaml_parse_all(struct arena *arena, struct bytes text, const char *path, GError **error)
{
    return parse(arena, text, path, true, error);
}

const struct yaml_entry *yaml_find(const struct yaml *mapping, const char *key)
{
    for (size_t i = 0; i < mapping->count; i++)
        if (g_strcmp0(mapping->entries[i].key, key) == 0)
            return &mapping->entries[i];
    return NULL;
}
