/* Where a handler or a channel is reached, and how. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>

enum {
    MAIL_RECIPIENTS_MAX = 50
};

struct mail_settings {
    const char *from;
    const char *const *to; /* then NULL */
    const char *user;      /* NULL for no login */
    bool needs_tls;
    const char *ca_file; /* NULL for the system's certificates */
};

struct endpoint {
    const struct delivery_kind *kind; /* which decides the members that are set */

    const char *url;     /* may hold a credential, so it is never logged or answered */
    struct bytes secret; /* the decoded signing key; empty for unsigned requests */

    const char *const *command; /* the program and its arguments, then NULL */
    const char *folder;         /* that the program runs in */

    const char *key;     /* a service's secret, token or password, as text; may be NULL */
    const char *keyword; /* that a robot wants in each message; may be NULL */
    const char *chat;    /* Telegram's, and in it the topic, or 0 */
    int64_t topic;
    struct mail_settings mail;

    struct kafka_settings *kafka;
};

/* What the endpoint answered, fit to be shown: valid text of at most `bytes_max`, with "[hidden]"
 * wherever it repeats a key or a part of the URL that could be a credential. */
char *endpoint_quote(const struct endpoint *endpoint, struct bytes answer, size_t bytes_max,
                     struct arena *arena);
