/* Where a handler or a webhook channel is reached: a URL, or else a program. */
#pragma once

#include "base/bytes.h"

struct endpoint {
    const char *url;            /* may hold a credential, so it is never logged or answered */
    struct bytes secret;        /* the decoded signing key; empty for unsigned requests */
    const char *const *command; /* the program and its arguments, then NULL */
};
