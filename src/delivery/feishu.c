/* Delivers to a Feishu or Lark custom bot. Even in plain text, an <at> tag would be a mention. */
#include "base/json_write.h"
#include "delivery/service.h"
#include "delivery/signature.h"

#include <inttypes.h>

static const struct service_code codes[] = {
    { 11232, { REPLY_THROTTLED } },
    { 19001, { REPLY_PERMANENT, "the URL's token is unknown" } },
    { 19021, { REPLY_PERMANENT, "check the secret, and this host's clock" } },
    { 19022, { REPLY_PERMANENT, "this host is not on the bot's list of addresses" } },
    { 19024, { REPLY_PERMANENT, "the message lacks the bot's keyword" } },
    { 9499, { REPLY_BAD_CONTENT } },
    { 0 },
};

/* Unusually, the time is part of the key, and the message is empty. */
static void put_signature(const struct service_request *request)
{
    const char *timestamp = arena_printf(request->arena, "%" PRId64, request->now_ms / SECOND_MS);
    const char *key = arena_printf(request->arena, "%s\n%s", timestamp, request->endpoint->key);
    g_autofree char *sign = signature_of_text(key, "");
    json_put_text(request->body, "timestamp", timestamp);
    json_put_text(request->body, "sign", sign);
}

static void write_request(struct service_request *request)
{
    GString *out = request->body;
    json_begin_object(out, NULL);
    if (request->endpoint->key)
        put_signature(request);
    json_put_text(out, "msg_type", "text");
    json_begin_object(out, "content");
    json_put_text(out, "text", request->notice.text);
    json_end_object(out);
    json_end_object(out);
}

static struct service_reply read_reply(const struct http_answer *answer, const struct json *body)
{
    /* It may come with the code of a bad request. */
    if (service_says(json_member(body, "msg"), "too many request"))
        return (struct service_reply){ REPLY_THROTTLED };
    return service_read_code(answer, json_member(body, "code"), codes);
}

static const struct service feishu = {
    .title = "Feishu",
    .escape = service_escape_tags,
    .text_bytes_max = 9000, /* of 20 kB in the request, where JSON may double it */
    .throttle_ms = MINUTE_MS,
    .write = write_request,
    .read = read_reply,
};

/* A bot takes 5 messages a second, and 100 a minute. */
const struct delivery_kind delivery_feishu = { service_start, .name = "feishu", .service = &feishu,
                                               .rate = { 2, 1500 } };
