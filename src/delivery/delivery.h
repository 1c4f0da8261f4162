/* One attempt to hand a run's body to an endpoint, whatever its kind.
 *
 * A kind says how that is done, and what the result means for the task. The kinds share the
 * transports, which hold the connections and processes. All of it belongs to one loop's thread. */
#pragma once

#include "delivery/endpoint.h"
#include "tasks/attempt.h"
#include "tasks/settings.h"

struct event_base;

struct transports {
    struct http_client *http;
    struct smtp_client *smtp;
    struct exec_pool *exec;
    struct kafka_client *kafka;
    struct memos *memos;
};

enum {
    DELIVERY_CAPTURE_BYTES_MAX = 1 * MIB
};

/* The caller's. It, and what it points to, must last until `done` is called. */
struct delivery {
    const struct endpoint *endpoint;
    const char *id; /* the same on every attempt */
    struct bytes body;
    int64_t timeout_ms;
    struct arena *arena; /* for the kind to use */
    bool wants_answer;   /* a success quotes what the endpoint said, as its verdict's `output` */

    /* If it is set, it gets the answer's body or the program's standard output. That is cut one
     * byte past DELIVERY_CAPTURE_BYTES_MAX, which shows it to be too long. */
    GString *capture;

    /* Called exactly once, later, from the loop. The verdict lasts until it returns. */
    void (*done)(struct delivery *delivery, const struct verdict *verdict);

    void *progress; /* the kind's own */
};

struct delivery_kind {
    void (*start)(const struct transports *transports, struct delivery *delivery);

    /* Ends the work within `grace_ms`. `done` follows once it has ended, with OUTCOME_CANCELLED
     * unless it did so by itself. May be called again. NULL for a kind whose receiver would carry
     * on regardless. */
    void (*stop)(struct delivery *delivery, int64_t grace_ms);

    /* For a kind of channel. */
    const char *name;              /* as in the configuration */
    const struct service *service; /* for one that service_start delivers */
    struct rate_limit rate;        /* the default: somewhat below the service's own limit */
    const char *default_url;       /* or NULL */
    bool has_incidents;            /* a notification stays open there until another resolves it */
};

extern const struct delivery_kind delivery_webhook; /* posts to the endpoint's URL */
extern const struct delivery_kind delivery_program; /* runs the endpoint's command */
extern const struct delivery_kind delivery_kafka;   /* publishes the task's payload to a topic */

/* These take the body for a notification, and put it into words. */
extern const struct delivery_kind delivery_mail;
extern const struct delivery_kind delivery_slack;
extern const struct delivery_kind delivery_dingtalk;
extern const struct delivery_kind delivery_wecom;
extern const struct delivery_kind delivery_feishu;
extern const struct delivery_kind delivery_telegram;
extern const struct delivery_kind delivery_pagerduty;

/* Forks, so call it while the process is small and has one thread. NULL, with *error set, on
 * failure. */
struct transports *transports_new(struct event_base *loop, GError **error);

/* Aborts every delivery, without calling its `done`. */
void transports_free(struct transports *transports);
