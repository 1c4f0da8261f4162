#include "events/decoders.h"

#include "events/message_form.h"
#include "events/scan.h"

static const struct meaning login_failed = { "authentication", "ssh_login", "failure" };
static const struct meaning login_accepted = { "authentication", "ssh_login", "success" };
static const struct meaning login_unfinished = { "authentication", "ssh_login", "unknown" };

/* An honest client offers every key that it has, and that is no guessing. */
static const struct meaning method_refused = { "session", "ssh_method_refused", "failure" };

static const struct meaning invalid_user = { "session", "ssh_invalid_user", "failure" };
static const struct meaning user_refused = { "session", "ssh_user_refused", "failure" };
static const struct meaning too_many_attempts = { "session", "ssh_too_many_attempts", "failure" };
static const struct meaning handshake = { "session", "ssh_handshake", "failure" };
static const struct meaning reverse_lookup = { "session", "ssh_reverse_lookup", "failure" };
static const struct meaning connected = { "session", "ssh_connect" };
static const struct meaning disconnected = { "session", "ssh_disconnect" };

static const struct message_form forms[] = {
    /* Those that end in fixed text come before their open-ended kin, since no name can make them
     * ambiguous. */
    { "Failed password for %u from %h port %p ssh2", &login_failed },
    { "Failed keyboard-interactive%_ for %u from %h port %p ssh2", &login_failed },
    { "Failed none for %u from %h port %p ssh2", &method_refused },
    { "Failed %w for %u from %h port %p ssh2%:", &method_refused },
    { "Failed password for %u from %h port %p%*", &login_failed },
    { "Accepted %w for %u from %h port %p ssh2%:", &login_accepted },
    { "Partial %w for %u from %h port %p ssh2%:", &login_unfinished },
    { "Postponed %w for %u from %h port %p ssh2%:", &login_unfinished },

    { "Invalid user %n from %h port %p", &invalid_user },
    { "Invalid user %n from %h", &invalid_user },
    { "User %u from %h not allowed because %*", &user_refused },
    { "ROOT LOGIN REFUSED FROM %h port %p", &user_refused },
    { "maximum authentication attempts exceeded for %u from %h port %p ssh2", &too_many_attempts },

    { "PAM: Authentication failure for %u from %h", &meaning_failure_detail },
    { "PAM: %w error for %u from %h", &meaning_failure_detail },        /* the BSDs, pfSense */
    { "PAM: %w error for %u from %h via %w", &meaning_failure_detail }, /* macOS */

    { "Connection from %h port %p%*", &connected },
    { "Received disconnect from %h port %p:%*", &disconnected },
    { "Received disconnect from %h: %*", &disconnected },
    { "Connection closed by%c %h port %p", &disconnected },
    { "Connection closed by %h", &disconnected },
    { "Connection reset by%c %h port %p", &disconnected },
    { "Disconnected from%c %h port %p", &disconnected },
    { "Disconnecting%c %h port %p:%*", &disconnected },
    { "Timeout, client not responding from%c %h port %p", &disconnected },

    { "Unable to negotiate with %h port %p:%*", &handshake },
    { "Did not receive identification string from %h port %p", &handshake },
    { "Did not receive identification string from %h", &handshake },
    { "Bad protocol version identification '%x' from %h port %p", &handshake },
    { "Bad protocol version identification '%x' from %h", &handshake },
    { "banner exchange: Connection from %h port %p:%*", &handshake },
    { "ssh_dispatch_run_fatal: Connection from%c %h port %p:%*", &handshake },
    { "Timeout before authentication for %h port %p", &handshake },
    { "Timeout before authentication for connection from %h to %*", &handshake },
    { "Magic value check failed %w on obfuscated handshake from %h port %p", &handshake },
    { "reverse mapping checking getaddrinfo for %w [%h] failed%*", &reverse_lookup },
    { "Address %h maps to %*", &reverse_lookup },
    { 0 },
};

/* Without the level before the message, or the stage and a shipper's line feed after it. */
static const char *bare_message(struct arena *arena, const char *message)
{
    static const char stage[] = " [preauth]";
    if (!scan_literal(&message, "error: "))
        scan_literal(&message, "fatal: ");

    char *bare = g_strchomp(arena_text(arena, message));
    if (g_str_has_suffix(bare, stage))
        bare[strlen(bare) - strlen(stage)] = '\0';
    return bare;
}

bool sshd_decode(struct event_draft *draft, const char *message)
{
    return message_form_decode(draft, bare_message(&draft->arena, message), forms);
}
