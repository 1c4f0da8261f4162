#include "base/gzip.h"

#include "base/error.h"

#define ZLIB_CONST
#include <zlib.h>

enum {
    CHUNK_BYTES = 4 * KIB,
    GZIP_WRAPPER = 16, /* added to the window's size, it tells zlib the format */
};

static int inflate_chunk(z_stream *stream, GString *out)
{
    size_t start = out->len;
    g_string_set_size(out, start + CHUNK_BYTES);
    stream->next_out = (Bytef *)out->str + start;
    stream->avail_out = CHUNK_BYTES;
    int status = inflate(stream, Z_NO_FLUSH);
    g_string_truncate(out, out->len - stream->avail_out);

    return status == Z_STREAM_END && stream->avail_in > 0 ? inflateReset(stream) : status;
}

bool gzip_inflate(struct bytes in, GString *out, size_t length_max, GError **error)
{
    g_assert(in.length <= UINT_MAX);
    z_stream stream = { .next_in = (const Bytef *)in.data, .avail_in = (uInt)in.length };
    int status = inflateInit2(&stream, MAX_WBITS + GZIP_WRAPPER);
    while (status == Z_OK && out->len <= length_max)
        status = inflate_chunk(&stream, out);
    inflateEnd(&stream);

    return status == Z_OK || status == Z_STREAM_END ||
           error_set(error, "it is %s", status == Z_BUF_ERROR ? "cut short" : "not sound gzip");
}
