/* Taking in events. A body is read and matched on a worker thread, and only then submitted. */
#include "alerts/ingest.h"
#include "base/charset.h"
#include "base/text.h"
#include "base/zone.h"
#include "devices/requests.h"
#include "server/api.h"
#include "server/query.h"
#include "server/server.h"

/* A small body is read even while new work is refused, since it may hold a critical alert. */
enum {
    ALWAYS_READ_BYTES_MAX = 64 * KIB
};

static const struct problem problem_media_type = { STATUS_UNSUPPORTED_MEDIA_TYPE,
                                                   "UNSUPPORTED_MEDIA_TYPE" };

static const struct {
    const char *media_type;
    enum event_format format;
} formats[] = {
    { "text/plain", EVENT_FORMAT_LINES },
    { "application/x-ndjson", EVENT_FORMAT_JSON_LINES },
    { "application/jsonl", EVENT_FORMAT_JSON_LINES },
    { "application/json", EVENT_FORMAT_JSON },
};

struct posting {
    struct ingest_request ingest;
    struct job job;
    struct call *call;
};

static bool read_format(struct call *call, enum event_format *format)
{
    const char *encoding = call_header(call, "Content-Encoding");
    if (encoding && g_ascii_strcasecmp(encoding, "identity") != 0)
        return answer_problem(
            &call->answer, &problem_media_type,
            "Header 'Content-Encoding' is not supported; send the text as it is.");

    const char *header = call_header(call, "Content-Type");
    const char *type =
        header ? arena_copy(&call->arena, (struct bytes){ header, strcspn(header, "; \t") }) : "";
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (g_ascii_strcasecmp(type, formats[i].media_type) == 0) {
            *format = formats[i].format;
            return true;
        }
    }
    return answer_problem(&call->answer, &problem_media_type,
                          "Header 'Content-Type' must be text/plain, application/x-ndjson or "
                          "application/json.");
}

/* The value of the parameter in "text/plain; charset=GBK", which may stand in quotes, or NULL. */
static const char *find_charset(struct arena *arena, const char *content_type)
{
    static const char key[] = "charset=";
    for (const char *at = content_type; (at = strchr(at, ';'));) {
        at += strspn(at, "; \t");
        if (g_ascii_strncasecmp(at, key, strlen(key)) == 0) {
            at += strlen(key);
            at += *at == '"';
            return arena_copy(arena, (struct bytes){ at, strcspn(at, "\"; \t") });
        }
    }
    return NULL;
}

static bool read_charset(struct call *call, const char **charset)
{
    *charset = find_charset(&call->arena, call_header(call, "Content-Type"));
    g_autoptr(GError) error = NULL;
    return charset_is_utf8(*charset) || charset_check(*charset, &error) ||
           answer_problem(&call->answer, &problem_media_type, "Header 'Content-Type': %s.",
                          error->message);
}

static bool read_origin(struct call *call, struct event_origin *origin)
{
    char *address = NULL;
    ev_uint16_t port = 0;
    evhttp_connection_get_peer(evhttp_request_get_connection(call->http), &address, &port);
    origin->sender = arena_text(&call->arena, address);
    origin->device = call->device ? call->device->id : NULL;
    origin->received_ms = g_get_real_time() / 1000;

    const char *zone = query_get(call, "tz");
    g_autoptr(GError) error = NULL;
    origin->zone = zone ? zone_open(zone, &error)
                        : server_zone_ref(call->server, call->device ? call->device->zone : "");
    if (error)
        return answer_problem(&call->answer, &problem_invalid_field, "Parameter 'tz': %s.",
                              error->message);
    return read_format(call, &origin->format) && read_charset(call, &origin->charset);
}

static bool read_idempotency(struct call *call, struct idempotency *idempotency)
{
    const char *key = call_header(call, "Idempotency-Key");
    if (key && (!*key || strlen(key) > IDEMPOTENCY_KEY_BYTES_MAX || !text_is_plain(bytes_of(key))))
        return answer_problem(&call->answer, &problem_invalid_field,
                              "Header 'Idempotency-Key' must be 1 to %d bytes of text.",
                              IDEMPOTENCY_KEY_BYTES_MAX);

    /* Else one device could use up the keys that another is going to send. */
    const char *scope = call->device && key
                            ? arena_printf(&call->arena, "/v1/events %s", call->device->id)
                            : "/v1/events";
    *idempotency = (struct idempotency){ scope, arena_text(&call->arena, key) };
    return true;
}

static void read_events(void *context)
{
    struct posting *posting = context;
    struct call *call = posting->call;
    struct ingest_request *ingest = &posting->ingest;
    ingest->idempotency.fingerprint = idempotency_fingerprint(call->body);
    intake_init(&ingest->intake, call->body, &ingest->origin, &call->config->alerts, &call->answer);
}

static void submit_events(void *context)
{
    struct posting *posting = context;
    struct call *call = posting->call;
    struct ingest_request *ingest = &posting->ingest;
    if (call->answer.status != 0 || (!ingest->intake.has_critical && !call_admit_new_work(call))) {
        call_finish(call);
        return;
    }
    unsigned shard = ingest->idempotency.key
                         ? shard_of(ingest->idempotency.key)
                         : (unsigned)((uint64_t)ingest->idempotency.fingerprint % SHARD_COUNT);
    ingest->request.weight_bytes = ingest->intake.parcel_bytes;
    call_submit(call, &ingest->request, &ingest_command, shard);
}

static void release_posting(struct call *call)
{
    struct ingest_request *ingest = &((struct posting *)call->state)->ingest;
    if (ingest->is_new && call->answer.status == STATUS_ACCEPTED) {
        call->server->counters.events += ingest->intake.event_count;
        call->server->counters.ungrouped_events += ingest->intake.ungrouped_count;
        call->server->counters.clamped_events += ingest->intake.clamped_count;
        call->server->counters.undecoded_events += ingest->intake.undecoded_count;
    }
    intake_deinit(&ingest->intake);
    g_clear_pointer(&ingest->origin.zone, g_time_zone_unref);
}

static void post_events(struct call *call)
{
    struct posting *posting = ARENA_NEW(&call->arena, struct posting, 1);
    posting->call = call;
    posting->job = (struct job){ .work = read_events, .finish = submit_events, .context = posting };
    call->state = posting;
    call->release = release_posting;

    if ((call->body.length <= ALWAYS_READ_BYTES_MAX || call_admit_new_work(call)) &&
        read_origin(call, &posting->ingest.origin) &&
        read_idempotency(call, &posting->ingest.idempotency))
        workers_run(call->server->parsers, &posting->job);
    else
        call_finish(call);
}

const struct route event_routes[] = {
    { METHOD_POST,
      "/v1/events",
      SCOPE_INGEST,
      post_events,
      { "tz" },
      .suits_limited_tokens = true,
      .suits_devices = true },
    { 0 },
};
