#include "model/uid.h"

#include "model/shard.h"

enum {
    SHARD_DIGITS = 2,
    NUMBER_DIGITS_MAX = 14,
    NONCE_DIGITS = 10,
};

static const char hex_digits[] = "0123456789abcdef";

int64_t uid_new_nonce(struct rng *rng)
{
    return (int64_t)(rng_next(rng) >> (64 - 4 * NONCE_DIGITS));
}

static char *put_hex(char *out, int64_t value, int digit_count)
{
    for (int digit = digit_count - 1; digit >= 0; digit--)
        *out++ = hex_digits[((uint64_t)value >> (4 * digit)) % 16];
    return out;
}

struct uid uid_format(const struct row *row, int64_t nonce)
{
    int number_digits = 1;
    while (number_digits < NUMBER_DIGITS_MAX && row->number >> (4 * number_digits) != 0)
        number_digits++;

    struct uid uid = { 0 };
    char *out = put_hex(uid.text, row->shard, SHARD_DIGITS);
    *out++ = '-';
    out = put_hex(out, row->number, number_digits);
    *out++ = '-';
    put_hex(out, nonce, NONCE_DIGITS);
    return uid;
}

unsigned uid_shard(const char *id)
{
    return (unsigned)(g_ascii_strtoull(id, NULL, 16) % SHARD_COUNT);
}

int64_t uid_row_number(const char *id)
{
    if (strspn(id, hex_digits) != SHARD_DIGITS || id[SHARD_DIGITS] != '-')
        return 0;

    const char *number = id + SHARD_DIGITS + 1;
    size_t digit_count = strspn(number, hex_digits);
    if (digit_count > NUMBER_DIGITS_MAX || number[digit_count] != '-')
        return 0;
    return g_ascii_strtoll(number, NULL, 16);
}

bool uid_names(const char *id, const struct row *row, int64_t nonce)
{
    return g_str_equal(id, uid_format(row, nonce).text);
}
