/* OpenSSL keeps a queue of errors for each thread, which libcurl reads too. It is left empty. */
#include "server/tls.h"

#include "base/error.h"

#include <event2/bufferevent_ssl.h>
#include <openssl/err.h>

/* By default OpenSSL would ask at the terminal, and a reload would hang there. */
static int refuse_passphrase(G_GNUC_UNUSED char *buffer, G_GNUC_UNUSED int size,
                             G_GNUC_UNUSED int is_writing, G_GNUC_UNUSED void *context)
{
    return -1;
}

SSL_CTX *tls_context_new(void)
{
    SSL_CTX *context = SSL_CTX_new(TLS_server_method());
    if (!context)
        g_error("cannot set up TLS");

    /* The system's policy may ask for more. */
    if (SSL_CTX_get_min_proto_version(context) < TLS1_2_VERSION)
        SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
    SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_CIPHER_SERVER_PREFERENCE);
    SSL_CTX_set_default_passwd_cb(context, refuse_passphrase);

    /* A waiting connection holds no buffers, and a closed one nothing: clients keep tickets. */
    SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS);
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    return context;
}

static bool refuse_file(const char *path, const char *expected, GError **error)
{
    unsigned long cause = ERR_peek_error();
    ERR_clear_error();
    if (ERR_SYSTEM_ERROR(cause))
        return error_set(error, "cannot read %s: %s", path, g_strerror(ERR_GET_REASON(cause)));
    if (ERR_GET_LIB(cause) == ERR_LIB_SSL)
        return error_set(error, "cannot use %s: %s", path, ERR_reason_error_string(cause));
    return error_set(error, "%s does not hold %s", path, expected);
}

bool tls_load_certificate(SSL_CTX *context, const char *path, GError **error)
{
    ERR_clear_error();
    return SSL_CTX_use_certificate_chain_file(context, path) == 1 ||
           refuse_file(path, "certificates in PEM form", error);
}

static EVP_PKEY *read_key(const char *path)
{
    BIO *file = BIO_new_file(path, "r");
    EVP_PKEY *key = file ? PEM_read_bio_PrivateKey(file, NULL, refuse_passphrase, NULL) : NULL;
    BIO_free(file);
    return key;
}

bool tls_load_key(SSL_CTX *context, const char *path, GError **error)
{
    ERR_clear_error();
    EVP_PKEY *key = read_key(path);
    if (!key)
        return refuse_file(path, "a private key in PEM form without a passphrase", error);

    /* The context alone would take a key of another algorithm, for a certificate yet to come. */
    bool is_match = X509_check_private_key(SSL_CTX_get0_certificate(context), key) == 1 &&
                    SSL_CTX_use_PrivateKey(context, key) == 1;
    EVP_PKEY_free(key);
    ERR_clear_error();
    return is_match || error_set(error, "%s is not the certificate's key", path);
}

bool tls_load_client_ca(SSL_CTX *context, const char *path, GError **error)
{
    ERR_clear_error();
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, NULL);
    X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context), X509_V_FLAG_PARTIAL_CHAIN);
    return SSL_CTX_load_verify_file(context, path) == 1 ||
           refuse_file(path, "certificates in PEM form", error);
}

struct bufferevent *tls_accept(struct event_base *loop, SSL_CTX *context, evutil_socket_t socket)
{
    SSL *session = SSL_new(context);
    struct bufferevent *stream =
        session ? bufferevent_openssl_socket_new(loop, socket, session, BUFFEREVENT_SSL_ACCEPTING,
                                                 BEV_OPT_CLOSE_ON_FREE)
                : NULL;
    if (!stream)
        g_error("out of memory for a TLS connection");
    return stream;
}

bool tls_was_plain_http(struct bufferevent *stream)
{
    for (unsigned long cause; (cause = bufferevent_get_openssl_error(stream));)
        if (ERR_GET_LIB(cause) == ERR_LIB_SSL && ERR_GET_REASON(cause) == SSL_R_HTTP_REQUEST)
            return true;
    return false;
}

SSL *tls_session_new(SSL_CTX *context, int socket)
{
    SSL *session = SSL_new(context);
    if (!session || SSL_set_fd(session, socket) != 1)
        g_error("out of memory for a TLS connection");
    SSL_set_accept_state(session);

    /* Such a client would close with its ticket unread, and the reset would drop its last bytes. */
    SSL_set_options(session, SSL_OP_NO_TICKET);
    SSL_set_num_tickets(session, 0);
    return session;
}

enum read_outcome tls_read(SSL *session, char *data, size_t *length, const char **cause)
{
    ERR_clear_error();
    int count = SSL_read(session, data, (int)*length);
    int outcome = SSL_get_error(session, count);
    unsigned long fault = ERR_peek_error();
    ERR_clear_error();

    *length = (size_t)MAX(count, 0);
    switch (outcome) {
    case SSL_ERROR_NONE:
        return READ_SOME;
    case SSL_ERROR_WANT_READ:
        return READ_NEEDS_INPUT;
    case SSL_ERROR_WANT_WRITE:
        return READ_NEEDS_ROOM;
    case SSL_ERROR_ZERO_RETURN:
        return READ_END;
    default:
        if (outcome == SSL_ERROR_SSL && ERR_GET_REASON(fault) != SSL_R_UNEXPECTED_EOF_WHILE_READING)
            *cause = ERR_reason_error_string(fault);
        return READ_BROKEN;
    }
}

void tls_announce_end(SSL *session)
{
    if (SSL_is_init_finished(session))
        SSL_shutdown(session);
    ERR_clear_error();
}
