/* What can be asked of the tokens feature. The sender has checked every value against its limit,
 * has set the shard to TOKENS_SHARD, and keeps all that a request points to until it is answered.
 *
 * What the rules put into a request is the sender's to free, even if the commit then failed. */
#pragma once

#include "model/batch.h"
#include "tokens/token.h"

/* It has no settings. */
extern const struct feature tokens_feature;

enum {
    TOKENS_SHARD = 0, /* all on one, so that they can be counted, and copied at one instant */
    TOKENS_MAX = 10000,
    TOKEN_QUEUES_MAX = 100,
};

struct token_request {
    struct request request;
    struct token_row row; /* to create, with an end or a ttl or neither; else only its name */
    int64_t ttl_ms;

    /* Set by the rules. A new token can take the place of one that has expired. */
    const struct token *added;
    const struct token *removed;
};
extern const struct command_type token_get_command;
extern const struct command_type token_revoke_command;

/* Its 201 has no body: the sender, who alone knows the secret, writes that. */
extern const struct command_type token_create_command;

struct token_copy_request {
    struct request request;
    GPtrArray *tokens; /* set by the rules: a reference to every token */
};
extern const struct command_type token_copy_command;
