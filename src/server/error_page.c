#include "server/error_page.h"

#include "model/answer.h"
#include "server/listener.h"

#include <event2/buffer.h>
#include <event2/event.h>
#include <fcntl.h>
#include <unistd.h>

/* No answer of ours ends like this. */
static const char page_end[] = "</BODY></HTML>\n";

static const struct timeval linger_idle = { .tv_sec = 2 };

static bool ends_in_page(struct evbuffer *output, size_t added_bytes)
{
    char end[sizeof page_end - 1];
    struct evbuffer_ptr position;
    if (added_bytes < sizeof end)
        return false;

    evbuffer_ptr_set(output, &position, evbuffer_get_length(output) - sizeof end, EVBUFFER_PTR_SET);
    evbuffer_copyout_from(output, &position, end, sizeof end);
    return memcmp(end, page_end, sizeof end) == 0;
}

static void explain_page(struct evbuffer *output, struct answer *answer)
{
    static const struct problem problem_malformed = { STATUS_BAD_REQUEST, "MALFORMED_REQUEST" };
    static const char too_large[] = "<TITLE>413 ";

    if (evbuffer_search(output, too_large, strlen(too_large), NULL).pos >= 0)
        answer_problem(answer, &problem_too_large, "The body is larger than %zu MiB.",
                       LISTENER_BODY_BYTES_MAX / MIB);
    else
        answer_problem(answer, &problem_malformed,
                       "This is no HTTP/1 request with a known method and at most %zu KiB of "
                       "headers.",
                       LISTENER_HEADER_BYTES_MAX / KIB);
}

static void replace_page(struct evbuffer *output)
{
    struct answer answer = { 0 };
    explain_page(output, &answer);

    /* A connection keeps the front of its output frozen between writes. */
    evbuffer_unfreeze(output, true);
    evbuffer_drain(output, evbuffer_get_length(output));
    evbuffer_freeze(output, true);
    evbuffer_add_printf(output,
                        "HTTP/1.1 %d %s\r\nContent-Type: application/problem+json\r\n"
                        "Content-Length: %zu\r\nConnection: close\r\n\r\n%s",
                        answer.status, status_phrase(answer.status), answer.body->len,
                        answer.body->str);
    answer_deinit(&answer);
}

static void discard_input(evutil_socket_t socket, short events, void *loop)
{
    char discarded[64 * KIB];
    bool has_more = (events & EV_READ) && read(socket, discarded, sizeof discarded) > 0;
    if (!has_more || event_base_once(loop, socket, EV_READ, discard_input, loop, &linger_idle) != 0)
        close(socket);
}

/* evhttp closes the connection at once. With the rest of a body still coming, that would reset it,
 * and the client would never read why. A second descriptor keeps it open until the client is done.
 */
static void linger(struct bufferevent *connection)
{
    struct event_base *loop = bufferevent_get_base(connection);
    int socket = fcntl(bufferevent_getfd(connection), F_DUPFD_CLOEXEC, 0);
    if (socket >= 0 &&
        event_base_once(loop, socket, EV_READ, discard_input, loop, &linger_idle) != 0)
        close(socket);
}

static void on_output(struct evbuffer *output, const struct evbuffer_cb_info *change,
                      void *connection)
{
    if (ends_in_page(output, change->n_added)) {
        replace_page(output);
        linger(connection);
    }
}

struct bufferevent *error_page_new_connection(struct event_base *loop, G_GNUC_UNUSED void *unused)
{
    struct bufferevent *connection = bufferevent_socket_new(loop, -1, 0);
    if (connection)
        evbuffer_add_cb(bufferevent_get_output(connection), on_output, connection);
    return connection;
}
