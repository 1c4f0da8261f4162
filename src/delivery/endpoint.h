/* Where an HTTP handler or a webhook channel is reached. */
#pragma once

#include "base/bytes.h"

struct endpoint {
    const char *url;     /* may hold a credential, so it is never logged or answered */
    struct bytes secret; /* the decoded signing key; empty for unsigned requests */
};
