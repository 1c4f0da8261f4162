/* What the services share that take a notice by a JSON POST: chats and pagers.
 *
 * Each attempt makes exactly one request, so that the channel's rate limit counts them all. A
 * service's own file says how that request is written, and what the answer means. */
#pragma once

#include "base/json_read.h"
#include "delivery/delivery.h"
#include "delivery/http.h"
#include "delivery/notice.h"

enum {
    SERVICE_KEYWORD_BYTES_MAX = 100
};

struct service_request {
    const struct endpoint *endpoint;
    const char *id; /* the same on every attempt */
    struct notice notice;
    int64_t now_ms;
    struct arena *arena;

    const char *url; /* the endpoint's, unless the service changes it */
    GString *body;
};

enum reply_class {
    REPLY_TAKEN,
    REPLY_RETRY,
    REPLY_THROTTLED,
    REPLY_PERMANENT,   /* no message gets through until a person mends something */
    REPLY_BAD_CONTENT, /* another text might get through */
};

struct service_reply {
    enum reply_class class;
    const char *cause; /* in our words; may be NULL */
};

/* One of a service's error codes. A table of these ends in code 0, which is success. */
struct service_code {
    int64_t code;
    struct service_reply reply;
};

struct service {
    const char *title;
    markup_escape *escape;
    size_t text_bytes_max; /* with the keyword */
    int64_t throttle_ms;   /* the wait after being throttled, if the answer names none */

    void (*write)(struct service_request *request);

    /* Of an answer whose status is not 429 or 5xx. `body` is an object, and empty if the answer is
     * not one. */
    struct service_reply (*read)(const struct http_answer *answer, const struct json *body);

    /* The wait that the body of a 429 names, or 0. May be NULL. */
    int64_t (*read_wait_ms)(const struct json *body);
};

/* The `start` of every kind that has a `service`. */
void service_start(const struct transports *transports, struct delivery *delivery);

/* For a service that tells a failure by a code in its body, even with status 200. `code` may be
 * NULL. */
struct service_reply service_read_code(const struct http_answer *answer, const struct json *code,
                                       const struct service_code *codes);

/* Whether the value, which may be NULL, holds these lower-case words in any case. */
bool service_says(const struct json *value, const char *words);

/* The body that DingTalk's and WeCom's robots both take. */
void service_write_text_message(struct service_request *request);

/* For a service that has tags, but no way to escape them: gives a look-alike of '<'. */
const char *service_escape_tags(gunichar character);
