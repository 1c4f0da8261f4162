#include "server/token_secret.h"

#include <inttypes.h>
#include <openssl/crypto.h>
#include <openssl/rand.h>
#include <openssl/sha.h>

enum {
    RANDOM_BYTES = 32,
    RANDOM_DIGITS = 2 * RANDOM_BYTES,
};

const char *token_new_random(struct arena *arena)
{
    unsigned char random[RANDOM_BYTES];
    if (RAND_bytes(random, sizeof random) != 1)
        g_error("the system has no entropy");

    char digits[RANDOM_DIGITS + 1];
    OPENSSL_buf2hexstr_ex(digits, sizeof digits, NULL, random, sizeof random, '\0');
    return arena_text(arena, digits);
}

struct token_digest token_digest_of(const char *random)
{
    unsigned char hash[SHA256_DIGEST_LENGTH];
    if (!SHA256((const unsigned char *)random, strlen(random), hash))
        g_error("OpenSSL has no SHA-256");

    struct token_digest digest;
    OPENSSL_buf2hexstr_ex(digest.text, sizeof digest.text, NULL, hash, sizeof hash, '\0');
    return digest;
}

const char *token_secret_join(struct arena *arena, const char *prefix, int64_t number,
                              const char *random)
{
    return arena_printf(arena, "%s%" PRId64 "_%s", prefix, number, random);
}

bool token_secret_split(const char *prefix, const char *secret, int64_t *number,
                        const char **random)
{
    if (!g_str_has_prefix(secret, prefix))
        return false;

    const char *digits = secret + strlen(prefix);
    char *end = NULL;
    *number = g_ascii_strtoll(digits, &end, 10);
    *random = end + 1;
    return *digits >= '1' && *digits <= '9' && *end == '_' && strlen(*random) == RANDOM_DIGITS;
}
