/* Delivers through a Telegram bot. Without a parse_mode, there is no markup to break. */
#include "base/json_write.h"
#include "delivery/service.h"
#include "delivery/url.h"

static void write_request(struct service_request *request)
{
    const struct endpoint *endpoint = request->endpoint;
    const char *path = arena_printf(request->arena, "/bot%s/sendMessage", endpoint->key);
    request->url = url_with_path(request->arena, request->url, path);

    GString *out = request->body;
    json_begin_object(out, NULL);
    json_put_text(out, "chat_id", endpoint->chat);
    if (endpoint->topic > 0)
        json_put_integer(out, "message_thread_id", endpoint->topic);
    json_put_text(out, "text", request->notice.text);
    json_begin_object(out, "link_preview_options");
    json_put_boolean(out, "is_disabled", true);
    json_end_object(out);
    json_end_object(out);
}

static const struct json *parameter_of(const struct json *body, const char *name)
{
    const struct json *parameters = json_member(body, "parameters");
    return json_member(parameters, name);
}

static int64_t read_wait_ms(const struct json *body)
{
    const struct json *value = parameter_of(body, "retry_after");
    int64_t seconds = 0;
    return value && json_get_integer(value, &seconds) ? CLAMP(seconds, 0, INT32_MAX) * SECOND_MS
                                                      : 0;
}

/* A success repeats the whole message, so what is kept of it may be too little to parse. */
static bool is_success(const struct http_answer *answer)
{
    g_autofree char *body = g_strndup(answer->body.data, MIN(answer->body.length, 32));
    return answer->status == STATUS_OK &&
           g_regex_match_simple("^\\s*{\\s*\"ok\"\\s*:\\s*true", body, G_REGEX_RAW, 0);
}

static struct service_reply read_reply(const struct http_answer *answer, const struct json *body)
{
    const struct json *description = json_member(body, "description");
    if (is_success(answer))
        return (struct service_reply){ REPLY_TAKEN };
    if (parameter_of(body, "migrate_to_chat_id"))
        return (struct service_reply){ REPLY_PERMANENT, "the group has a new id; set chat to it" };
    if (service_says(description, "too long") || service_says(description, "entities"))
        return (struct service_reply){ REPLY_BAD_CONTENT };
    return (struct service_reply){ REPLY_PERMANENT,
                                   "check the token, the chat, and that the bot may write there" };
}

static const struct service telegram = {
    .title = "Telegram",
    .text_bytes_max = 4096,
    .throttle_ms = MINUTE_MS,
    .write = write_request,
    .read = read_reply,
    .read_wait_ms = read_wait_ms,
};

/* A group takes 20 messages a minute, and any chat one a second. */
const struct delivery_kind delivery_telegram = {
    service_start,
    .name = "telegram",
    .service = &telegram,
    .rate = { 1, 3500 },
    .default_url = "https://api.telegram.org",
};
