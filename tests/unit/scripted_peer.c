#include "scripted_peer.h"

#include <netinet/in.h>
#include <stdbool.h>
#include <sys/socket.h>
#include <unistd.h>

static bool is_whole(const GString *request)
{
    static const char length_header[] = "\r\nContent-Length: ";

    const char *gap = strstr(request->str, "\r\n\r\n");
    const char *length = strstr(request->str, length_header);
    if (!gap || !length)
        return false;
    size_t head_bytes = (size_t)(gap - request->str) + strlen("\r\n\r\n");
    return request->len >= head_bytes + g_ascii_strtoull(length + strlen(length_header), NULL, 10);
}

/* NULL once the client has left. */
static char *receive_request(int connection)
{
    g_autoptr(GString) request = g_string_new(NULL);
    while (!is_whole(request)) {
        char buffer[65536];
        ssize_t length = recv(connection, buffer, sizeof buffer, 0);
        if (length <= 0)
            return NULL;
        g_string_append_len(request, buffer, length);
    }
    return g_strdup(request->str);
}

static bool send_text(int connection, const char *text)
{
    return send(connection, text, strlen(text), MSG_NOSIGNAL) >= 0;
}

static void serve(void *boxed_connection, void *context)
{
    struct peer *peer = context;
    const struct peer_script *script = &peer->script;
    int connection = GPOINTER_TO_INT(boxed_connection);

    for (char *request; (request = receive_request(connection));) {
        g_async_queue_push(peer->requests, request);
        send_text(connection, script->reply);
        while (script->filler && send_text(connection, script->filler))
            g_usleep(script->filler_gap_us);
        if (script->ending != PEER_AWAITS_MORE)
            break;
    }
    struct linger reset = { .l_onoff = script->ending == PEER_RESETS, .l_linger = 0 };
    g_assert_no_errno(setsockopt(connection, SOL_SOCKET, SO_LINGER, &reset, sizeof reset));
    close(connection);
}

static void *accept_all(void *context)
{
    struct peer *peer = context;
    for (int connection; (connection = accept(peer->listener, NULL, NULL)) >= 0;) {
        g_atomic_int_inc(&peer->connection_count);
        g_thread_pool_push(peer->servers, GINT_TO_POINTER(connection), NULL);
    }
    return NULL;
}

int peer_bind(unsigned *port)
{
    struct sockaddr_in address = { .sin_family = AF_INET,
                                   .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
    socklen_t length = sizeof address;
    int bound = socket(AF_INET, SOCK_STREAM, 0);
    g_assert_no_errno(bind(bound, (struct sockaddr *)&address, length));
    g_assert_no_errno(getsockname(bound, (struct sockaddr *)&address, &length));
    *port = ntohs(address.sin_port);
    return bound;
}

struct peer *peer_start(struct peer_script script)
{
    struct peer *peer = g_new0(struct peer, 1);
    peer->script = script;
    peer->requests = g_async_queue_new_full(g_free);
    peer->servers = g_thread_pool_new(serve, peer, -1, false, NULL);
    peer->listener = peer_bind(&peer->port);
    g_assert_no_errno(listen(peer->listener, SOMAXCONN));
    peer->acceptor = g_thread_new("acceptor", accept_all, peer);
    return peer;
}

void peer_stop(struct peer *peer)
{
    shutdown(peer->listener, SHUT_RDWR); /* which wakes the acceptor */
    g_thread_join(peer->acceptor);
    g_thread_pool_free(peer->servers, false, true);
    close(peer->listener);
    g_async_queue_unref(peer->requests);
    g_free(peer);
}
