/* Delivers to PagerDuty's Events API v2: one event for each notification.
 *
 * Its dedup_key is the notification's id, or else each retry would page somebody again. So
 * an incident is resolved only when all of its alerts are. */
#include "base/json_write.h"
#include "delivery/service.h"
#include "delivery/url.h"

static const char path[] = "/v2/enqueue";

static const char *const severities[] = {
    [SEVERITY_INFORMATIONAL] = "info", [SEVERITY_LOW] = "info",
    [SEVERITY_MEDIUM] = "warning",     [SEVERITY_HIGH] = "error",
    [SEVERITY_CRITICAL] = "critical",
};

static void put_payload(GString *out, const struct notice *notice)
{
    json_begin_object(out, "payload");
    json_put_text(out, "summary", notice->subject);
    json_put_text(out, "source", notice->device ? notice->device : "detent");
    json_put_text(out, "severity", severities[notice->severity]);
    json_put_time(out, "timestamp", notice->created_ms);
    json_begin_object(out, "custom_details");
    json_put_text(out, "alerts", notice->text);
    json_end_object(out);
    json_end_object(out);
}

static void write_request(struct service_request *request)
{
    /* PagerDuty shows its users the whole URL, so that is what they copy. */
    if (!g_str_has_suffix(request->url, path))
        request->url = url_with_path(request->arena, request->url, path);

    GString *out = request->body;
    json_begin_object(out, NULL);
    json_put_text(out, "routing_key", request->endpoint->key);
    if (*request->notice.resolves) {
        json_put_text(out, "event_action", "resolve");
        json_put_text(out, "dedup_key", request->notice.resolves);
    } else {
        json_put_text(out, "event_action", "trigger");
        json_put_text(out, "dedup_key", request->id);
        json_put_text(out, "client", "Detent");
        put_payload(out, &request->notice);
    }
    json_end_object(out);
}

static struct service_reply read_reply(const struct http_answer *answer, const struct json *body)
{
    if (answer->status == STATUS_ACCEPTED)
        return (struct service_reply){ REPLY_TAKEN };

    const struct json *errors = json_member(body, "errors");
    if (answer->status == STATUS_BAD_REQUEST && errors && !service_says(errors, "routing"))
        return (struct service_reply){ REPLY_BAD_CONTENT };
    return (struct service_reply){ REPLY_PERMANENT, "check the routing key and the URL" };
}

static const struct service pagerduty = {
    .title = "PagerDuty",
    .text_bytes_max = 64 * KIB, /* of 512 kB */
    .throttle_ms = MINUTE_MS,
    .write = write_request,
    .read = read_reply,
};

/* A routing key takes about 120 events a minute. */
const struct delivery_kind delivery_pagerduty = {
    service_start,
    .name = "pagerduty",
    .service = &pagerduty,
    .rate = { 16, 10 * SECOND_MS },
    .default_url = "https://events.pagerduty.com",
    .has_incidents = true,
};
