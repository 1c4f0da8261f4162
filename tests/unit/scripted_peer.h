/* An HTTP receiver on a real loopback socket, which answers every request with the same bytes. */
#pragma once

#include <glib.h>

enum peer_ending {
    PEER_AWAITS_MORE, /* keeps the connection for another request */
    PEER_CLOSES,
    PEER_RESETS,
};

struct peer_script {
    const char *reply;
    const char *filler; /* if set, follows the reply again and again, until the client leaves */
    gulong filler_gap_us;
    enum peer_ending ending;
};

typedef struct peer {
    struct peer_script script;
    unsigned port;
    GAsyncQueue *requests; /* the text of each, head and body, queued before it is answered */
    gint connection_count; /* atomic */

    int listener;
    GThread *acceptor;
    GThreadPool *servers;
} peer_t;

struct peer *peer_start(struct peer_script script);

/* Waits until the clients have closed their connections. */
void peer_stop(struct peer *peer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(peer_t, peer_stop)

/* A socket that holds a free port, where connections are refused until it listens. */
int peer_bind(unsigned *port);
