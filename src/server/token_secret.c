#include "server/token_secret.h"

#include <openssl/crypto.h>
#include <openssl/rand.h>

enum {
    SECRET_BYTES = 32
};

const char *token_new_secret(struct arena *arena, const char *prefix)
{
    unsigned char secret[SECRET_BYTES];
    if (RAND_bytes(secret, sizeof secret) != 1)
        g_error("the system has no entropy");

    char digits[2 * SECRET_BYTES + 1];
    OPENSSL_buf2hexstr_ex(digits, sizeof digits, NULL, secret, sizeof secret, '\0');
    return arena_printf(arena, "%s%s", prefix, digits);
}
