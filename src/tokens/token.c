#include "tokens/token.h"

#include "base/json_write.h"

static const struct column columns[] = {
    ROW_COLUMNS,
    COLUMN(struct token_row, name, COLUMN_TEXT),
    COLUMN(struct token_row, digest, COLUMN_TEXT),
    COLUMN(struct token_row, scopes, COLUMN_TEXT),
    COLUMN(struct token_row, queues, COLUMN_TEXT),
    COLUMN(struct token_row, created_by, COLUMN_TEXT),
    COLUMN(struct token_row, created_ms, COLUMN_TIME),
    COLUMN(struct token_row, ends_ms, COLUMN_TIME),
};

const struct table token_table = {
    .name = "tokens",
    TABLE_SHAPE(struct token_row, columns),
    .is_loaded = true,
};

static scope_set read_scopes(const char *text)
{
    g_auto(GStrv) names = g_strsplit(text, " ", -1);
    scope_set scopes = 0;
    for (char **name = names; *name; name++)
        scopes |= scope_named(*name);
    return scopes;
}

const struct token *token_new(const struct token_row *row)
{
    struct token *token = g_atomic_rc_box_new(struct token);
    *token = (struct token){
        .number = row->row.number,
        .name = g_strdup(row->name),
        .digest = g_strdup(row->digest),
        .scopes = read_scopes(row->scopes),
        .queues = row->queues ? g_strsplit(row->queues, " ", -1) : NULL,
        .created_by = g_strdup(row->created_by),
        .created_ms = row->created_ms,
        .ends_ms = row->ends_ms,
    };
    return token;
}

const struct token *token_ref(const struct token *token)
{
    return g_atomic_rc_box_acquire((struct token *)token);
}

static void clear(void *data)
{
    struct token *token = data;
    g_free(token->name);
    g_free(token->digest);
    g_strfreev(token->queues);
    g_free(token->created_by);
}

void token_destroy(void *token)
{
    g_atomic_rc_box_release_full(token, clear);
}

void token_unref(const struct token *token)
{
    token_destroy((struct token *)token);
}

bool token_has_expired(const struct token *token, int64_t now_ms)
{
    return token->ends_ms != 0 && token->ends_ms <= now_ms;
}

bool token_reaches_queue(const struct token *token, const char *queue)
{
    return !token->queues || g_strv_contains((const char *const *)token->queues, queue);
}

void token_write_json(GString *out, const struct token *token, const char *secret)
{
    json_begin_object(out, NULL);
    json_put_text(out, "name", token->name);
    if (secret)
        json_put_text(out, "token", secret);

    json_begin_array(out, "scopes");
    for (enum scope scope = 0; scope < SCOPE_COUNT; scope++)
        if (token->scopes & scope_bit(scope))
            json_put_text(out, NULL, scope_names[scope]);
    json_end_array(out);

    if (token->queues) {
        json_begin_array(out, "queues");
        for (char **queue = token->queues; *queue; queue++)
            json_put_text(out, NULL, *queue);
        json_end_array(out);
    }
    if (token->created_by) {
        json_put_text(out, "created_by", token->created_by);
        json_put_time(out, "created_at", token->created_ms);
    }
    if (token->ends_ms != 0)
        json_put_time(out, "expires_at", token->ends_ms);
    json_end_object(out);
}
