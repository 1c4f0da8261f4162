/* The server's side of TLS, for any listener. */
#pragma once

#include <event2/bufferevent.h>
#include <glib.h>
#include <openssl/ssl.h>
#include <stdbool.h>

/* For TLS 1.2 and later. It needs a certificate and then its key. SSL_CTX_free releases it. */
SSL_CTX *tls_context_new(void);

/* Each reads a PEM file; the certificate's may go on with its chain. An error names the file. */
bool tls_load_certificate(SSL_CTX *context, const char *path, GError **error);
bool tls_load_key(SSL_CTX *context, const char *path, GError **error);

/* From now on a client must show a certificate that leads to one in this PEM file. */
bool tls_load_client_ca(SSL_CTX *context, const char *path, GError **error);

/* A stream that awaits a client's handshake. It owns the socket, which may be -1 and set later,
 * and it keeps the context alive. */
struct bufferevent *tls_accept(struct event_base *loop, SSL_CTX *context, evutil_socket_t socket);

/* Whether the stream's handshake failed because the client spoke plain HTTP. */
bool tls_was_plain_http(struct bufferevent *stream);

enum read_outcome {
    READ_SOME,
    READ_NEEDS_INPUT,
    READ_NEEDS_ROOM, /* to write */
    READ_END,
    READ_BROKEN,
};

/* A session for a client that only sends, on a socket that stays the caller's. */
SSL *tls_session_new(SSL_CTX *context, int socket);

/* Reads up to *length bytes, after the handshake if that is still to be done, and sets *length to
 * how many. If the client is at fault, *cause gets a constant that says how. */
enum read_outcome tls_read(SSL *session, char *data, size_t *length, const char **cause);

/* Tells the client that nothing more will come, so that it can tell the end from a cut. */
void tls_announce_end(SSL *session);
