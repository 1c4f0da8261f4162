/* The health checks: alive, and serving. */
#include "base/json_write.h"
#include "server/access.h"
#include "server/api.h"
#include "server/keyring.h"
#include "server/server.h"

static void finish_with_status(struct call *call, const char *status)
{
    GString *out = answer_begin(&call->answer, STATUS_OK);
    json_begin_object(out, NULL);
    json_put_text(out, "status", status);
    json_end_object(out);
    call_finish(call);
}

static void get_health(struct call *call)
{
    finish_with_status(call, "alive");
}

static void get_readiness(struct call *call)
{
    if (call->server->is_stopping)
        call_refuse(call, &problem_not_ready, "The server is stopping.");
    else if (!gateway_status(call->server->gateway).is_ready ||
             !keyring_is_loaded(call->server->keyring))
        call_refuse(call, &problem_not_ready, "The store is being loaded, or cannot be used.");
    else
        finish_with_status(call, "ready");
}

const struct route health_routes[] = {
    { METHOD_GET, "/healthz", SCOPE_NONE, get_health },
    { METHOD_GET, "/readyz", SCOPE_NONE, get_readiness },
    { 0 },
};
