/* A token of the API: its row, and the same made ready for checking requests. */
#pragma once

#include "model/table.h"
#include "tokens/scope.h"

/* The name of the token that is not stored, but given to the server. */
#define TOKEN_ADMIN_NAME "admin"

struct token_row {
    struct row row;
    const char *name;
    const char *digest; /* of the secret, which is kept nowhere */
    const char *scopes; /* names, with a space between them */
    const char *queues; /* the same; NULL for every queue */
    const char *created_by;
    int64_t created_ms;
    int64_t ends_ms; /* 0 for never */
};

extern const struct table token_table;

/* It never changes, so any thread may hold a reference. */
struct token {
    int64_t number; /* of its row */
    char *name;
    char *digest;
    scope_set scopes;
    GStrv queues; /* NULL for every queue */
    char *created_by;
    int64_t created_ms;
    int64_t ends_ms;
};

const struct token *token_new(const struct token_row *row);
const struct token *token_ref(const struct token *token);
void token_unref(const struct token *token);

/* token_unref, for a container. */
void token_destroy(void *token);

bool token_has_expired(const struct token *token, int64_t now_ms);
bool token_reaches_queue(const struct token *token, const char *queue);

/* `secret` is NULL but in the one answer that shows it. */
void token_write_json(GString *out, const struct token *token, const char *secret);
