#include "server/call.h"

#include "base/text.h"
#include "model/idempotency.h"
#include "server/server.h"
#include "tokens/token.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <sys/socket.h>

enum {
    WAITING_CALLS_MAX = 16384, /* not counting long polls */
    WAITING_BYTES_MAX = 256 * MIB,
    LONG_POLLS_MAX = 100000, /* those whose clients have hung up too */
};

const struct problem problem_invalid_field = { STATUS_BAD_REQUEST, "INVALID_FIELD" };
const struct problem problem_unknown_field = { STATUS_BAD_REQUEST, "UNKNOWN_FIELD" };
static const struct problem problem_stopping = { STATUS_UNAVAILABLE, "STOPPING" };
static const struct problem problem_disk_full = { STATUS_UNAVAILABLE, "DISK_FULL" };

struct call *call_new(struct server *server, struct evhttp_request *http)
{
    struct evbuffer *input = evhttp_request_get_input_buffer(http);
    size_t length = evbuffer_get_length(input);

    struct call *call = g_new(struct call, 1);
    *call = (struct call){
        .server = server,
        .config = config_ref(server->config),
        .http = http,
        .body = { length > 0 ? (const char *)evbuffer_pullup(input, -1) : "", length },
    };
    server->load.call_count++;
    server->load.body_bytes += length;
    return call;
}

const char *call_header(const struct call *call, const char *name)
{
    return evhttp_find_header(evhttp_request_get_input_headers(call->http), name);
}

bool call_read_idempotency_key(struct call *call, const char **key)
{
    const char *text = call_header(call, "Idempotency-Key");
    *key = arena_text(&call->arena, text);
    if (!text ||
        (*text && strlen(text) <= IDEMPOTENCY_KEY_BYTES_MAX && text_is_plain(bytes_of(text))))
        return true;
    return answer_problem(&call->answer, &problem_invalid_field,
                          "Header 'Idempotency-Key' must be 1 to %d bytes of text.",
                          IDEMPOTENCY_KEY_BYTES_MAX);
}

static void stop_watching(struct call *call)
{
    if (!call->hang_up)
        return;

    g_clear_pointer(&call->hang_up, event_free);
    struct evhttp_connection *connection = evhttp_request_get_connection(call->http);
    if (connection)
        evhttp_connection_set_closecb(connection, NULL, NULL);
}

static void add_headers(const struct call *call)
{
    struct evkeyvalq *headers = evhttp_request_get_output_headers(call->http);
    int status = call->answer.status;
    const char *json =
        status < STATUS_BAD_REQUEST ? "application/json" : "application/problem+json";
    evhttp_add_header(headers, "Content-Type", call->content_type ? call->content_type : json);
    if (status == STATUS_TOO_MANY_REQUESTS || status == STATUS_UNAVAILABLE)
        evhttp_add_header(headers, "Retry-After", "1");
    if (status == STATUS_UNAUTHORIZED)
        evhttp_add_header(headers, "WWW-Authenticate", "Bearer");
    if (call->server->is_stopping)
        evhttp_add_header(headers, "Connection", "close");
}

static void send_answer(const struct call *call)
{
    add_headers(call);
    GString *body = call->answer.body;
    if (!call->content_type)
        g_string_append_c(body, '\n');
    if (evhttp_request_get_command(call->http) != EVHTTP_REQ_HEAD)
        evbuffer_add(evhttp_request_get_output_buffer(call->http), body->str, body->len);
    evhttp_send_reply(call->http, call->answer.status, status_phrase(call->answer.status), NULL);
}

static void count_answer(struct counters *counters, const struct answer *answer)
{
    counters->answers[answer->status / 100]++;
    if (answer->problem) {
        gsize count =
            GPOINTER_TO_SIZE(g_hash_table_lookup(counters->refusals, answer->problem->code));
        g_hash_table_insert(counters->refusals, (char *)answer->problem->code,
                            GSIZE_TO_POINTER(count + 1));
    }
}

void call_finish(struct call *call)
{
    struct server *server = call->server;
    stop_watching(call);
    if (call->release)
        call->release(call);
    if (call->http)
        send_answer(call);

    count_answer(&server->counters, &call->answer);
    server->load.call_count--;
    server->load.body_bytes -= call->body.length;
    config_unref(call->config);
    g_clear_pointer(&call->token, token_unref);
    answer_deinit(&call->answer);
    arena_deinit(&call->arena);
    g_free(call);
}

void call_refuse(struct call *call, const struct problem *problem, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    answer_problem_va(&call->answer, problem, format, arguments);
    va_end(arguments);
    call_finish(call);
}

static void on_answer(struct request *request)
{
    struct call *call = request->sender;
    if (call->answer.status == 0)
        call->answer = request->answer;
    else
        answer_deinit(&request->answer); /* it has been cut off */
    call_finish(call);
}

void call_submit(struct call *call, struct request *request, const struct command_type *type,
                 unsigned shard)
{
    request->command = (struct command){ type, shard };
    request->weight_bytes += call->body.length;
    request->on_answer = on_answer;
    request->sender = call;
    call->request = request;
    gateway_submit(call->server->gateway, request);
}

bool call_admit_new_work(struct call *call)
{
    const struct server *server = call->server;
    if (server->is_stopping)
        return answer_problem(&call->answer, &problem_stopping, "The server is stopping.");
    if (server->is_disk_low)
        return answer_problem(&call->answer, &problem_disk_full,
                              "The data folder's disk has less free than limits.disk_reserve.");
    if (server->load.call_count - server->load.poll_count > WAITING_CALLS_MAX ||
        server->load.body_bytes > WAITING_BYTES_MAX)
        return answer_problem(&call->answer, &problem_overloaded, "Too many requests are waiting.");
    return true;
}

/* evhttp has closed the connection itself, and has left the request to the call. */
static void on_close(G_GNUC_UNUSED struct evhttp_connection *connection, void *context)
{
    struct call *call = context;
    atomic_store(&call->request->is_abandoned, true);
    stop_watching(call);
}

static void on_readable(evutil_socket_t socket, G_GNUC_UNUSED short events, void *context)
{
    struct call *call = context;
    char byte = 0;
    ssize_t count = recv(socket, &byte, 1, MSG_PEEK);
    if (count < 0 && (errno == EAGAIN || errno == EINTR))
        return;

    stop_watching(call);
    if (count > 0)
        return; /* the client's next request, which evhttp reads when this one is answered */

    atomic_store(&call->request->is_abandoned, true);
    evhttp_connection_free(evhttp_request_get_connection(g_steal_pointer(&call->http)));
}

/* evhttp does not read while a request waits, so it would not notice. */
static void watch_for_hang_up(struct call *call)
{
    struct evhttp_connection *connection = evhttp_request_get_connection(call->http);
    evutil_socket_t socket = bufferevent_getfd(evhttp_connection_get_bufferevent(connection));
    call->hang_up = event_new(call->server->loop, socket, EV_READ | EV_PERSIST, on_readable, call);
    event_add(call->hang_up, NULL);
    evhttp_connection_set_closecb(connection, on_close, call);
}

static void end_long_poll(struct call *call)
{
    call->server->load.poll_count--;
    list_remove(&call->poll_link);
}

int64_t call_begin_long_poll(struct call *call, int64_t wait_ms)
{
    struct load *load = &call->server->load;
    if (call->token->ends_ms != 0)
        wait_ms = MIN(wait_ms, call->token->ends_ms - g_get_real_time() / 1000);
    if (wait_ms <= 0 || load->poll_count >= LONG_POLLS_MAX)
        return 0;

    load->poll_count++;
    list_append(&load->polls, &call->poll_link);
    call->release = end_long_poll;
    watch_for_hang_up(call);
    return wait_ms;
}

void call_cut_off(struct call *call, const struct problem *problem, const char *detail)
{
    if (!call->http)
        return;

    atomic_store(&call->request->is_abandoned, true);
    stop_watching(call);
    answer_problem(&call->answer, problem, "%s", detail);
    send_answer(call);
    call->http = NULL;
}
