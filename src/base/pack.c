#include "base/pack.h"

enum {
    DIGIT_BITS = 7,
    MORE_DIGITS = 1 << DIGIT_BITS,
};

void pack_integer(GString *out, int64_t value)
{
    uint64_t rest = (uint64_t)value;
    for (; rest >= MORE_DIGITS; rest >>= DIGIT_BITS)
        g_string_append_c(out, (char)(rest | MORE_DIGITS));
    g_string_append_c(out, (char)rest);
}

void pack_bytes(GString *out, struct bytes bytes)
{
    pack_integer(out, (int64_t)bytes.length);
    g_string_append_len(out, bytes.data, (gssize)bytes.length);
}

void pack_text(GString *out, const char *text)
{
    pack_bytes(out, (struct bytes){ text, strlen(text) + 1 });
}

void pack_optional_text(GString *out, const char *text)
{
    pack_text(out, text ? text : "");
}

void unpack_require(struct unpack *in, bool condition)
{
    if (!condition)
        *in = (struct unpack){ .is_broken = true };
}

int64_t unpack_integer(struct unpack *in)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && in->rest.length > 0; shift += DIGIT_BITS) {
        unsigned char digit = (unsigned char)*in->rest.data++;
        in->rest.length--;
        value |= (uint64_t)(digit % MORE_DIGITS) << shift;
        if (digit < MORE_DIGITS)
            return (int64_t)value;
    }
    unpack_require(in, false);
    return 0;
}

struct bytes unpack_bytes(struct unpack *in)
{
    size_t length = (size_t)unpack_integer(in);
    unpack_require(in, length <= in->rest.length);
    if (in->is_broken)
        return (struct bytes){ "", 0 };

    struct bytes bytes = { in->rest.data, length };
    in->rest.data += length;
    in->rest.length -= length;
    return bytes;
}

const char *unpack_text(struct unpack *in)
{
    struct bytes bytes = unpack_bytes(in);
    unpack_require(in, bytes.length > 0 && bytes.data[bytes.length - 1] == '\0');
    return in->is_broken ? "" : bytes.data;
}

const char *unpack_optional_text(struct unpack *in)
{
    const char *text = unpack_text(in);
    return *text ? text : NULL;
}
