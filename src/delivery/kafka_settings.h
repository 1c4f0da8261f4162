/* Where a queue's tasks are published, and how. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct kafka_settings {
    const char *queue;
    int64_t timeout_ms;  /* the queue's */
    const char *brokers; /* HOST:PORT, with commas between them */
    const char *topic;

    bool needs_tls;
    const char *ca_file;          /* NULL for the system's certificates */
    const char *certificate_file; /* NULL, as is the key's, if the client shows none */
    const char *key_file;

    const char *mechanism; /* SASL's; NULL, as are the other two, for no login */
    const char *user;
    const char *password;

    /* Of all of the above, and of what the files hold. */
    const char *fingerprint;
};
