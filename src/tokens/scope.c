#include "tokens/scope.h"

#include <glib.h>

const char *const scope_names[SCOPE_COUNT + 1] = {
    [SCOPE_ADMIN] = "admin", [SCOPE_READ] = "read",       [SCOPE_SUBMIT] = "submit",
    [SCOPE_WORK] = "work",   [SCOPE_INGEST] = "ingest",   [SCOPE_ORDERS] = "orders",
    [SCOPE_ENROL] = "enrol", [SCOPE_RESPOND] = "respond",
};

scope_set scope_named(const char *name)
{
    for (enum scope scope = 0; scope < SCOPE_COUNT; scope++)
        if (g_str_equal(name, scope_names[scope]))
            return scope_bit(scope);
    return 0;
}

bool scopes_allow(scope_set scopes, enum scope wanted)
{
    return wanted > SCOPE_COUNT || (scopes & (scope_bit(wanted) | scope_bit(SCOPE_ADMIN))) != 0;
}
