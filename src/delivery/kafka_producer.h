/* One idempotent producer for one topic.
 *
 * Every call of librdkafka is made on the producer's own thread, since making a handle reads files,
 * and ending one waits for name look-ups. The functions here are for one other thread. */
#pragma once

#include "base/arena.h"
#include "delivery/kafka_settings.h"
#include "tasks/attempt.h"

struct kafka_report {
    void *ticket; /* as it was sent */
    struct verdict verdict;
    bool is_producer_broken; /* it will publish nothing more */
    struct arena arena;      /* holds the verdict's text */
};

/* Copies the settings. NULL if the host is short of threads or descriptors. */
struct kafka_producer *kafka_producer_open(const struct kafka_settings *settings);

/* Has it drop what is unsent, and returns at once. It is freed once its thread has done so. */
void kafka_producer_close(struct kafka_producer *producer);

/* Blocks until every producer that was opened is gone, or for that long. */
void kafka_producers_await_end(int64_t wait_ms);

/* `task` is what a worker would get, and is copied. One report follows: within a second or so of
 * the settings' timeout at the latest. `ticket` is not looked at. */
void kafka_producer_send(struct kafka_producer *producer, struct bytes task, void *ticket);

/* An eventfd, which is written to when there are reports. */
int kafka_producer_signal(const struct kafka_producer *producer);

/* The caller frees the result. NULL if there is none. */
struct kafka_report *kafka_producer_take_report(struct kafka_producer *producer);
void kafka_report_free(struct kafka_report *report);

/* The verdict on a message that has had no answer in time, with what is known of the cause. */
struct verdict kafka_producer_explain_silence(struct kafka_producer *producer, struct arena *arena);
