/* The rules of tokens. The state is a GHashTable from name to struct token, which has them all. */
#include "base/hash.h"
#include "tokens/requests.h"

static const struct problem problem_exists = { STATUS_CONFLICT, "TOKEN_EXISTS" };
static const struct problem problem_too_many = { STATUS_TOO_MANY_REQUESTS, "TOO_MANY_TOKENS" };

static GHashTable *tokens_of(const struct batch *batch)
{
    return batch_state(batch, &tokens_feature);
}

static const struct token *remember(struct batch *batch, const struct token_row *row)
{
    const struct token *token = token_new(row);
    g_hash_table_replace(tokens_of(batch), token->name, (struct token *)token);
    return token;
}

static void remove_token(struct batch *batch, struct token_request *ask, const struct token *token)
{
    ask->removed = token_ref(token);
    rows_delete_number(&batch->rows, &token_table, token->number);
    g_hash_table_remove(tokens_of(batch), token->name);
}

static gboolean is_expired(G_GNUC_UNUSED void *name, void *token, void *now_ms)
{
    return token_has_expired(token, *(int64_t *)now_ms);
}

/* An expired token is kept, so that people can see what became of it, until it is in the way. */
static bool make_room(struct batch *batch, struct token_request *ask)
{
    GHashTable *tokens = tokens_of(batch);
    const char *name = ask->row.name;
    const struct token *old = g_hash_table_lookup(tokens, name);
    if (g_str_equal(name, TOKEN_ADMIN_NAME) || (old && !token_has_expired(old, batch->now_ms))) {
        batch_refuse(batch, &ask->request, &problem_exists, "There is a token '%s' already.", name);
        return false;
    }
    if (!old && g_hash_table_size(tokens) >= TOKENS_MAX &&
        !(old = g_hash_table_find(tokens, is_expired, &batch->now_ms))) {
        batch_refuse(batch, &ask->request, &problem_too_many, "There are %d tokens already.",
                     TOKENS_MAX);
        return false;
    }
    if (old)
        remove_token(batch, ask, old);
    return true;
}

static void apply_create(struct batch *batch, void *command)
{
    struct token_request *ask = command;
    if (!make_room(batch, ask))
        return;

    struct token_row row = ask->row;
    row.row = (struct row){ rows_new_number(&batch->rows), TOKENS_SHARD };
    row.created_ms = batch->now_ms;
    if (ask->ttl_ms > 0)
        row.ends_ms = batch->now_ms + ask->ttl_ms;
    rows_insert(&batch->rows, &token_table, &row);
    ask->added = token_ref(remember(batch, &row));
    batch_answer(batch, &ask->request, STATUS_CREATED);
}

/* NULL, with the request refused, if there is no such token. */
static const struct token *answer_with_token(struct batch *batch, struct token_request *ask)
{
    const struct token *token = g_hash_table_lookup(tokens_of(batch), ask->row.name);
    if (token)
        token_write_json(batch_answer(batch, &ask->request, STATUS_OK), token, NULL);
    else
        batch_refuse(batch, &ask->request, &problem_not_found, "No token '%s' is stored.",
                     ask->row.name);
    return token;
}

static void apply_get(struct batch *batch, void *command)
{
    answer_with_token(batch, command);
}

static void apply_revoke(struct batch *batch, void *command)
{
    const struct token *token = answer_with_token(batch, command);
    if (token)
        remove_token(batch, command, token);
}

static void apply_copy(struct batch *batch, void *command)
{
    struct token_copy_request *ask = command;
    ask->tokens = g_ptr_array_new_with_free_func(token_destroy);

    GHashTableIter each;
    g_hash_table_iter_init(&each, tokens_of(batch));
    for (void *token; g_hash_table_iter_next(&each, NULL, &token);)
        g_ptr_array_add(ask->tokens, (struct token *)token_ref(token));
    batch_answer(batch, &ask->request, STATUS_OK);
}

const struct command_type token_create_command = { .apply = apply_create };
const struct command_type token_get_command = { .apply = apply_get };
const struct command_type token_revoke_command = { .apply = apply_revoke };
const struct command_type token_copy_command = { .apply = apply_copy };

static void *state_new(G_GNUC_UNUSED const void *settings)
{
    return g_hash_table_new_full(hash_text, g_str_equal, NULL, token_destroy);
}

static void state_free(void *state)
{
    g_hash_table_unref(state);
}

static void load(struct batch *batch, G_GNUC_UNUSED const struct table *table, const void *row)
{
    remember(batch, row);
}

static void forget(void *state, shard_set shards)
{
    if (shards_contain(shards, TOKENS_SHARD))
        g_hash_table_remove_all(state);
}

const struct feature tokens_feature = {
    .tables = (const struct table *const[]){ &token_table, NULL },
    .messages = (const struct message_type *const[]){ NULL },
    .state_new = state_new,
    .state_free = state_free,
    .load = load,
    .forget = forget,
};
