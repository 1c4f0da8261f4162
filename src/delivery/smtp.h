/* Hands messages to mail servers, without ever blocking the loop.
 *
 * The program must have called curl_global_init, and must ignore SIGPIPE. A client belongs to the
 * thread that runs its loop. */
#pragma once

#include "delivery/smtp_session.h"

struct event_base;

/* The result lasts until it returns. */
typedef void smtp_done(const struct smtp_result *result, void *context);

struct smtp_client *smtp_client_new(struct event_base *loop);

/* Aborts the sessions under way, without calling their `done`. */
void smtp_client_free(struct smtp_client *client);

/* What the mail points to is borrowed until `done` is called: exactly once, later, from the loop.
 */
void smtp_client_send(struct smtp_client *client, const struct smtp_mail *mail, int64_t timeout_ms,
                      smtp_done *done, void *context);
