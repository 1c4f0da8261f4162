/* What Kafka's answers mean for a task. */
#pragma once

#include "base/duration.h"
#include "tasks/attempt.h"

enum {
    /* A broker takes or refuses a batch whole. A message past this size travels alone. */
    KAFKA_BATCH_BYTES_MAX = 16 * KIB,
};

/* For a failure that is not the task's. It costs no retry, since a task that failed for good would
 * let its key's later ones pass. The pause puts it behind the tasks of other keys, whose partitions
 * may be well, and lets librdkafka drop a message that has timed out before its next copy comes. */
static inline struct verdict kafka_deferral(const char *error, enum reach reach)
{
    return (struct verdict){ OUTCOME_DEFERRED, error, .retry_after_ms = SECOND_MS, .reach = reach };
}

/* `code` is an rd_kafka_resp_err_t. */
struct verdict kafka_verdict(int code, const char *topic, size_t payload_bytes,
                             struct arena *arena);
