#include "delivery/http_verdict.h"

#include "base/duration.h"
#include "base/text.h"

enum {
    QUOTED_BODY_BYTES_MAX = 1024,
    STATUS_BAD_GATEWAY = 502,
    STATUS_GATEWAY_TIMEOUT = 504,
};

static bool is_success(int status)
{
    return status / 100 == STATUS_OK / 100;
}

static bool is_rejection(int status)
{
    return status == STATUS_BAD_REQUEST || status == STATUS_GONE || status == STATUS_UNPROCESSABLE;
}

static enum reach reach_of(const struct http_answer *answer)
{
    switch (answer->status) {
    case 0:
        return answer->is_unsent ? REACH_REFUSED : REACH_SILENT;
    case STATUS_GATEWAY_TIMEOUT:
        return REACH_SILENT;
    case STATUS_TOO_MANY_REQUESTS:
    case STATUS_BAD_GATEWAY:
    case STATUS_UNAVAILABLE:
        return REACH_REFUSED;
    default:
        return REACH_ALIVE;
    }
}

struct verdict http_failure(const struct http_answer *answer, const struct endpoint *endpoint,
                            struct arena *arena)
{
    if (answer->status == 0)
        return (struct verdict){
            .outcome = answer->timed_out ? OUTCOME_TIMEOUT : OUTCOME_ERROR,
            .error = text_repair(arena, bytes_of(answer->error), TASK_ERROR_BYTES_MAX),
            .reach = reach_of(answer),
        };

    const char *body =
        g_strstrip(endpoint_quote(endpoint, answer->body, QUOTED_BODY_BYTES_MAX, arena));
    return (struct verdict){
        .outcome = is_rejection(answer->status) ? OUTCOME_REJECTED : OUTCOME_ERROR,
        .error = arena_printf(arena, "HTTP %d%s%s", answer->status, *body ? ": " : "", body),
        .reach = reach_of(answer),

        /* One mistaken header should not put a task off for years. */
        .retry_after_ms = MIN(answer->retry_after_ms, DAY_MS),
    };
}

struct verdict http_verdict(const struct http_answer *answer, const struct endpoint *endpoint,
                            struct arena *arena)
{
    return is_success(answer->status) ? (struct verdict){ .outcome = OUTCOME_SUCCESS }
                                      : http_failure(answer, endpoint, arena);
}
