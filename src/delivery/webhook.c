/* Delivers by a signed POST. */
#include "delivery/delivery.h"

#include "delivery/http_verdict.h"

static void on_answer(const struct http_answer *answer, void *context)
{
    struct delivery *delivery = context;
    SCOPED_ARENA(arena);
    struct verdict verdict = http_verdict(answer, delivery->endpoint, &arena);
    if (verdict.outcome == OUTCOME_SUCCESS && delivery->wants_answer)
        verdict.output = http_failure(answer, delivery->endpoint, &arena).error;
    delivery->done(delivery, &verdict);
}

static void start(const struct transports *transports, struct delivery *delivery)
{
    struct http_post post = {
        .endpoint = delivery->endpoint,
        .webhook_id = delivery->id,
        .body = delivery->body,
        .timeout_ms = delivery->timeout_ms,
        .capture = { delivery->capture, DELIVERY_CAPTURE_BYTES_MAX + 1 },
    };
    http_client_post(transports->http, &post, on_answer, delivery);
}

const struct delivery_kind delivery_webhook = { start, .name = "webhook" };
