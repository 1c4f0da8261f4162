/* Strings that nobody can guess, and the secret of a stored token: detent_NUMBER_RANDOM.
 *
 * The number is that of the token's row, so checking a secret is one look-up, in memory or in the
 * store, and one hash. The prefix lets a scanner find a secret that has leaked. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>

#define TOKEN_PREFIX "detent_"
#define TOKEN_PREFIX_DEVICE "detent_device_" /* the row is then the device's */

/* 32 bytes of the system's entropy, in hexadecimal. */
const char *token_new_random(struct arena *arena);

/* SHA-256, in hexadecimal. A slow hash would add nothing to 256 random bits. */
struct token_digest {
    char text[65];
};

struct token_digest token_digest_of(const char *random);

const char *token_secret_join(struct arena *arena, const char *prefix, int64_t number,
                              const char *random);

/* False if the text has another form. *random points into it. */
bool token_secret_split(const char *prefix, const char *secret, int64_t *number,
                        const char **random);
