/* Short-lived secrets for browsers. They are signed and not stored, so there can be any number.
 * Each names the token that made it, and is good only while that one is.
 *
 * An actor's token goes in the Authorization header. A ticket goes in the query, where logs and
 * histories see it, and so is good for one path alone. Neither can stand in for the other. */
#pragma once

#include "server/call.h"
#include "server/keyring.h"

#define ACTOR_TOKEN_PREFIX "detent_actor_"

struct actor_grant {
    const char *actor; /* NULL for a ticket that is not bound to one */
    const char *path;  /* a ticket's; NULL for a token */
    int64_t ends_ms;
};

/* Makes a secret on the authority of the call's token. It lasts as the call does. */
const char *actor_token_sign(struct call *call, const struct actor_grant *grant);

/* Sets the call's token and actor if the secret is found. That token may have expired. `path` is as
 * in the grant. */
enum keyring_verdict actor_token_find(struct call *call, const char *secret, const char *path);
