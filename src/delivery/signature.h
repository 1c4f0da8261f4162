/* Signatures, by which a receiver knows that a request is the server's. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>

enum {
    SIGNATURE_SECRET_BYTES_MIN = 24,
    SIGNATURE_SECRET_BYTES_MAX = 64,
};

/* Decodes "whsec_BASE64" into `arena`. False if the text is anything else, or of the wrong size. */
bool signature_secret_parse(struct arena *arena, const char *text, struct bytes *secret);

struct signature_text {
    char text[sizeof "v1," + 44]; /* the base64 of an HMAC-SHA256 */
};

/* Standard Webhooks' webhook-signature. `id` and `timestamp` are those of the other two headers. */
struct signature_text signature_make(struct bytes secret, const char *id, const char *timestamp,
                                     struct bytes body);

/* The base64 of an HMAC-SHA256, which other schemes are made of. The caller frees it. */
char *signature_of_text(const char *key, const char *message);
