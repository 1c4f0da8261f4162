/* The commands' way to a server's API. */
#pragma once

#include "base/json_read.h"

struct client_request {
    const char *path; /* with its query, escaped */
    const char *content_type;
    const char *idempotency_key;
    struct bytes body;
};

/* `url` is the server's, such as "http://127.0.0.1:7420"; HOST:PORT will do. NULL, with *error set,
 * if it is no such thing. Connects only when there is a request. */
struct client *client_new(const char *url, const char *token, GError **error);
void client_free(struct client *client);

/* Posts the request, and repeats it for a bounded time while the server is busy or away: the key
 * makes that safe. Gives the JSON object of a 2xx answer, which lasts until the next request, or
 * NULL with *error set. */
const struct json *client_post(struct client *client, const struct client_request *request,
                               GError **error);

/* Whether the last request, which failed, may have taken effect all the same. */
bool client_is_in_doubt(const struct client *client);
