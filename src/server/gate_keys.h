/* What the gate keeps in Redis, and the commands that change it.
 *
 *     expert:quota:EXPERT      what remains of the quota, less the slots that claims hold
 *     expert:gate:EXPERT       a hash: the counter's epoch, the held slots, and `unsure_until`
 *     order:lock:EXPERT:USER   the epoch, until the user may order again
 *
 * Only keys of the present epoch are believed. A new one begins whenever Redis may have missed a
 * change, so a server that comes back with an old copy, or thaws, can refuse nobody. */
#pragma once

#include "orders/quota_news.h"
#include "orders/requests.h"
#include "server/redis.h"

struct gate_keys {
    struct redis *redis;
    char epoch[17];
    char *claim_digest;
    char *write_digest;
};

/* The integer that a claim is answered with. */
enum gate_verdict {
    GATE_UNSURE, /* only the store can tell */
    GATE_TAKEN,
    GATE_LOCKED,
    GATE_SOLD_OUT,
};

struct counter_update {
    struct quota_level level;
    int64_t released_count; /* of the held slots, whose claims `level` takes in */
    int64_t held_max;       /* the claims that are still under way */
};

/* Connects, and calls `on_loss` as struct redis_user says. */
void gate_keys_init(struct gate_keys *keys, struct event_base *loop,
                    const struct redis_address *address, void (*on_loss)(void *), void *context);
void gate_keys_deinit(struct gate_keys *keys);

void gate_keys_begin_epoch(struct gate_keys *keys);

/* The rest is only for a connection that is up. */

void gate_keys_claim(const struct gate_keys *keys, const struct claim_request *claim,
                     redis_callback *callback, void *context);

/* Writes the counter. If there was one, and it stood for another level, the reply is that. */
void gate_keys_write(const struct gate_keys *keys, const char *expert, struct counter_update update,
                     redis_callback *callback, void *context);

/* A length of zero or less unlocks. */
void gate_keys_lock(const struct gate_keys *keys, const struct claim_request *claim,
                    int64_t length_ms);
