/* Where a handler or a channel is reached, and how. */
#pragma once

#include "base/arena.h"

struct endpoint {
    const struct delivery_kind *kind; /* which decides the members that are set */

    const char *url;     /* may hold a credential, so it is never logged or answered */
    struct bytes secret; /* the decoded signing key; empty for unsigned requests */

    const char *const *command; /* the program and its arguments, then NULL */
    const char *folder;         /* that the program runs in */
};

/* What the endpoint answered, fit to be shown: valid text of at most `bytes_max`, with "[hidden]"
 * wherever it repeats the signing key or a part of the URL that could be a credential. */
char *endpoint_quote(const struct endpoint *endpoint, struct bytes answer, size_t bytes_max,
                     struct arena *arena);
