/* What a token may do. */
#pragma once

#include <stdbool.h>

enum scope {
    SCOPE_ADMIN, /* includes all others */
    SCOPE_READ,
    SCOPE_SUBMIT,
    SCOPE_WORK,
    SCOPE_INGEST,
    SCOPE_ORDERS,
    SCOPE_ENROL,
    SCOPE_RESPOND,
    SCOPE_COUNT,

    /* A route can ask for these, but no token has them. */
    SCOPE_ANY,    /* any token will do */
    SCOPE_DEVICE, /* only a device's own will do */
    SCOPE_NONE,   /* it needs no token */
};

/* One bit for each scope. */
typedef unsigned scope_set;

static inline scope_set scope_bit(enum scope scope)
{
    return 1U << scope;
}

/* Then NULL. */
extern const char *const scope_names[SCOPE_COUNT + 1];

/* Empty if no scope has that name. */
scope_set scope_named(const char *name);

bool scopes_allow(scope_set scopes, enum scope wanted);
