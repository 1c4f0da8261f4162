/* Delivers to a WeCom group robot. Even in plain text, <@name> would be a mention there. */
#include "delivery/service.h"

static const struct service_code codes[] = {
    { 45009, { REPLY_THROTTLED } },
    { 93000, { REPLY_PERMANENT, "the URL's key is unknown, or the robot has left the group" } },
    { 40058, { REPLY_BAD_CONTENT } },
    { 0 },
};

static struct service_reply read_reply(const struct http_answer *answer, const struct json *body)
{
    return service_read_code(answer, json_member(body, "errcode"), codes);
}

static const struct service wecom = {
    .title = "WeCom",
    .escape = service_escape_tags,
    .text_bytes_max = 2048,
    .throttle_ms = MINUTE_MS,
    .write = service_write_text_message,
    .read = read_reply,
};

/* A robot takes 20 messages a minute. */
const struct delivery_kind delivery_wecom = { service_start, .name = "wecom", .service = &wecom,
                                              .rate = { 4, 15 * SECOND_MS } };
