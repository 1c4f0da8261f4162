/* Delivers to a Slack incoming webhook.
 *
 * The message is top-level text with formatting off. In blocks, a bare @here would be a mention. */
#include "base/json_write.h"
#include "delivery/service.h"

static const char *escape(gunichar character)
{
    switch (character) {
    case '&':
        return "&amp;";
    case '<':
        return "&lt;";
    case '>':
        return "&gt;";
    default:
        return NULL;
    }
}

static void write_request(struct service_request *request)
{
    GString *out = request->body;
    json_begin_object(out, NULL);
    json_put_text(out, "text", request->notice.text);
    json_put_boolean(out, "mrkdwn", false);
    json_put_boolean(out, "unfurl_links", false);
    json_put_boolean(out, "unfurl_media", false);
    json_end_object(out);
}

static bool says(const struct http_answer *answer, const char *word)
{
    g_autofree char *body = g_strndup(answer->body.data, answer->body.length);
    return g_str_equal(g_strstrip(body), word);
}

static struct service_reply read_reply(const struct http_answer *answer,
                                       G_GNUC_UNUSED const struct json *body)
{
    if (answer->status == STATUS_OK && says(answer, "ok"))
        return (struct service_reply){ REPLY_TAKEN };
    if (says(answer, "invalid_payload"))
        return (struct service_reply){ REPLY_BAD_CONTENT };
    return (struct service_reply){ REPLY_PERMANENT,
                                   "the webhook takes no messages; check its URL and its channel" };
}

static const struct service slack = {
    .title = "Slack",
    .escape = escape,
    .text_bytes_max = 4000,
    .throttle_ms = 30 * SECOND_MS,
    .write = write_request,
    .read = read_reply,
};

/* Slack takes about one message a second. */
const struct delivery_kind delivery_slack = { service_start, .name = "slack", .service = &slack,
                                              .rate = { 1, 1200 } };
