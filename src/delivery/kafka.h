/* Publishes tasks to Kafka, without ever blocking the loop. A client belongs to the thread that
 * runs its loop. In a build without librdkafka, delivery_kafka has no `start`. */
#pragma once

struct event_base;

struct kafka_client *kafka_client_new(struct event_base *loop);

/* Aborts the deliveries under way, without calling their `done`. Waits a second at most for the
 * connections to close. */
void kafka_client_free(struct kafka_client *client);
