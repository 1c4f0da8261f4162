/* By recursive descent. From the loosest to the tightest: or, and, not, "1 of", brackets. */
#include "rules/sigma_expression.h"

#include "base/error.h"

enum {
    TEXT_BYTES_MAX = 8 * KIB,
    DEPTH_MAX = 32,
};

struct parser {
    struct arena *arena;
    const GArray *selections;
    GError **error;
    const char *rest;
    GString *word; /* the next one; empty at the end */
    size_t depth;
};

typedef const struct matcher *part_parser(struct parser *parser);

static void advance(struct parser *parser)
{
    const char *start = parser->rest + strspn(parser->rest, " \t\r\n");
    size_t length = *start == '(' || *start == ')' ? 1 : strcspn(start, " \t\r\n()");
    g_string_append_len(g_string_truncate(parser->word, 0), start, (gssize)length);
    parser->rest = start + length;
}

static bool take(struct parser *parser, const char *word)
{
    if (g_ascii_strcasecmp(parser->word->str, word) != 0)
        return false;
    advance(parser);
    return true;
}

static const struct matcher *refuse(const struct parser *parser, const char *expected)
{
    if (parser->word->len == 0)
        error_set(parser->error, "it ends where %s must follow", expected);
    else
        error_set(parser->error, "it has '%s' where %s must follow", parser->word->str, expected);
    return NULL;
}

static const struct matcher *const *as_parts(const GPtrArray *matchers)
{
    return (const struct matcher *const *)matchers->pdata;
}

static bool is_named_by(const char *word, const char *name)
{
    if (g_ascii_strcasecmp(word, "them") == 0)
        return *name != '_';
    return g_pattern_match_simple(word, name);
}

static const struct matcher *join_named(const struct parser *parser, const char *word,
                                        bool needs_all)
{
    g_autoptr(GPtrArray) named = g_ptr_array_new();
    for (guint i = 0; i < parser->selections->len; i++) {
        const struct selection *selection = &g_array_index(parser->selections, struct selection, i);
        if (is_named_by(word, selection->name))
            g_ptr_array_add(named, (void *)selection->matcher);
    }
    if (named->len > 0)
        return (needs_all ? matcher_of_all : matcher_of_any)(parser->arena, as_parts(named),
                                                             named->len);
    error_set(parser->error, "no selection is named '%s'", word);
    return NULL;
}

static const struct matcher *parse_quantified(struct parser *parser, const char *quantity)
{
    bool needs_all = g_ascii_strcasecmp(quantity, "all") == 0;
    if (!needs_all && !g_str_equal(quantity, "1") && g_ascii_strcasecmp(quantity, "any") != 0) {
        error_set(parser->error, "'%s of' is not supported; '1 of' and 'all of' are", quantity);
        return NULL;
    }
    if (parser->word->len == 0)
        return refuse(parser, "'them' or a name");
    const struct matcher *matcher = join_named(parser, parser->word->str, needs_all);
    advance(parser);
    return matcher;
}

static const struct matcher *parse_selections(struct parser *parser)
{
    if (parser->word->len == 0 || *parser->word->str == ')')
        return refuse(parser, "a selection");

    g_autofree char *first = g_strdup(parser->word->str);
    advance(parser);
    if (take(parser, "of"))
        return parse_quantified(parser, first);
    if (!strchr(first, '*'))
        return join_named(parser, first, false);
    error_set(parser->error, "'%s' needs '1 of' or 'all of' before it", first);
    return NULL;
}

static const struct matcher *parse_alternatives(struct parser *parser);

static const struct matcher *parse_deeper(struct parser *parser, part_parser *parse)
{
    if (++parser->depth > DEPTH_MAX) {
        error_set(parser->error, "it is nested more than %d deep", DEPTH_MAX);
        return NULL;
    }
    const struct matcher *matcher = parse(parser);
    parser->depth--;
    return matcher;
}

static const struct matcher *parse_factor(struct parser *parser)
{
    if (take(parser, "not")) {
        const struct matcher *negated = parse_deeper(parser, parse_factor);
        return negated ? matcher_not(parser->arena, negated) : NULL;
    }
    if (!take(parser, "("))
        return parse_selections(parser);
    const struct matcher *inner = parse_deeper(parser, parse_alternatives);
    return !inner || take(parser, ")") ? inner : refuse(parser, "'and', 'or' or ')'");
}

/* NULL if a part is malformed. */
static GPtrArray *parse_list(struct parser *parser, part_parser *parse, const char *separator)
{
    g_autoptr(GPtrArray) parts = g_ptr_array_new();
    do {
        const struct matcher *part = parse(parser);
        if (!part)
            return NULL;
        g_ptr_array_add(parts, (void *)part);
    } while (take(parser, separator));
    return g_steal_pointer(&parts);
}

static const struct matcher *parse_conjunction(struct parser *parser)
{
    g_autoptr(GPtrArray) parts = parse_list(parser, parse_factor, "and");
    return parts ? matcher_of_all(parser->arena, as_parts(parts), parts->len) : NULL;
}

static const struct matcher *parse_alternatives(struct parser *parser)
{
    g_autoptr(GPtrArray) parts = parse_list(parser, parse_conjunction, "or");
    return parts ? matcher_of_any(parser->arena, as_parts(parts), parts->len) : NULL;
}

static bool check_text(const char *text, GError **error)
{
    if (strlen(text) > TEXT_BYTES_MAX)
        return error_set(error, "it is longer than %zu KiB", TEXT_BYTES_MAX / KIB);
    if (strchr(text, '|'))
        return error_set(error, "an aggregation after '|' is not supported; write a correlation");
    return true;
}

const struct matcher *sigma_expression_parse(struct arena *arena, const char *text,
                                             const GArray *selections, GError **error)
{
    if (!check_text(text, error))
        return NULL;

    g_autoptr(GString) word = g_string_new(NULL);
    struct parser parser = { arena, selections, error, text, word };
    advance(&parser);
    const struct matcher *matcher = parse_alternatives(&parser);
    return !matcher || word->len == 0 ? matcher : refuse(&parser, "'and' or 'or'");
}
