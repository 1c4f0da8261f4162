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

/* A stream that awaits a client's handshake. It owns the socket, which may be -1 and set later,
 * and it keeps the context alive. */
struct bufferevent *tls_accept(struct event_base *loop, SSL_CTX *context, evutil_socket_t socket);

/* Whether the stream's handshake failed because the client spoke plain HTTP. */
bool tls_was_plain_http(struct bufferevent *stream);

/* Tells the client that nothing more will come, so that it can tell the end from a cut. */
void tls_announce_end(SSL *session);
