/* Delivers to a program's standard input. */
#include "delivery/delivery.h"

#include "delivery/exec.h"

static void on_end(const struct verdict *verdict, void *context)
{
    struct delivery *delivery = context;
    delivery->done(delivery, verdict);
}

static void start(const struct transports *transports, struct delivery *delivery)
{
    struct exec_call call = {
        .command = delivery->endpoint->command,
        .folder = delivery->endpoint->folder,
        .input = delivery->body,
        .timeout_ms = delivery->timeout_ms,
        .capture = { delivery->capture, DELIVERY_CAPTURE_BYTES_MAX + 1 },
    };
    delivery->progress = exec_start(transports->exec, &call, on_end, delivery);
}

static void stop(struct delivery *delivery, int64_t grace_ms)
{
    exec_stop(delivery->progress, grace_ms);
}

const struct delivery_kind delivery_program = { start, stop };
