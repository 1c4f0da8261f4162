/* A client writes parts of these messages: its user name, its key's id, its reason for leaving. It
 * can put " from 192.0.2.1 port 22", or a whole other message, into any of them. So nothing here
 * searches for an address. A message is read from its first byte against the forms that sshd
 * prints, and the address is whatever stands in the address's place. */
#include "events/sshd.h"

#include "events/scan.h"

enum {
    PORT_MAX = 65535,

    /* sshd cuts a message at 500 bytes. Only a connection's name can grow so long that the cut
     * takes off the true address and leaves a false one; this much of it is safely short of that.
     */
    CONNECTION_BYTES_MAX = 300,
};

/* In a form, a byte stands for itself, except for:
 *
 *   %h  the peer's name or address       %w  a word            %:  the end, or ":" and anything
 *   %p  the peer's port                  %*  anything          %_  anything, up to the text after
 * it
 *
 * and at most one user name, which may be empty or hold spaces:
 *
 *   %n  a name that the client made up; %x is the same for text that is no user name
 *   %u  an account's name, or "invalid user %n"
 *   %c  whose connection it is: nothing, " user NAME", " authenticating user NAME" or
 *       " invalid user %n" */
static const struct form {
    const char *text;
    const char *action;
    const char *outcome;
} forms[] = {
    /* The first form that fits is taken. Those that end in fixed text come before their open-ended
     * kin, since no name can make them ambiguous. */
    { "Failed password for %u from %h port %p ssh2", "ssh_login", "failure" },
    { "Failed keyboard-interactive/pam for %u from %h port %p ssh2", "ssh_login", "failure" },
    { "Failed none for %u from %h port %p ssh2", "ssh_login", "failure" },
    { "Failed %w for %u from %h port %p ssh2%:", "ssh_login", "failure" },
    { "Failed password for %u from %h port %p%*", "ssh_login", "failure" },
    { "Accepted %w for %u from %h port %p ssh2%:", "ssh_login", "success" },
    { "Partial %w for %u from %h port %p ssh2%:", "ssh_login", "unknown" },
    { "Postponed %w for %u from %h port %p ssh2%:", "ssh_login", "unknown" },

    { "Invalid user %n from %h port %p", "ssh_invalid_user", "failure" },
    { "Invalid user %n from %h", "ssh_invalid_user", "failure" },
    { "User %u from %h not allowed because %*", "ssh_user_refused", "failure" },
    { "ROOT LOGIN REFUSED FROM %h port %p", "ssh_user_refused", "failure" },
    { "maximum authentication attempts exceeded for %u from %h port %p ssh2",
      "ssh_too_many_attempts", "failure" },

    { "pam_%w authentication failure; %_ rhost=%h  user=%n", "ssh_pam", "failure" },
    { "pam_%w authentication failure; %_ rhost=%h user=%n", "ssh_pam", "failure" },
    { "pam_%w authentication failure; %_ rhost=%h", "ssh_pam", "failure" },
    { "PAM %w more authentication %_ rhost=%h  user=%n", "ssh_pam", "failure" },
    { "PAM %w more authentication %_ rhost=%h", "ssh_pam", "failure" },
    { "PAM: Authentication failure for %u from %h", "ssh_pam", "failure" },
    { "pam_unix(sshd:session): session opened for user %u(uid=%w by %*", "ssh_session_open",
      "success" },
    { "pam_unix(sshd:session): session opened for user %u by %*", "ssh_session_open", "success" },
    { "pam_unix(sshd:session): session closed for user %u", "ssh_session_close", "success" },

    { "Connection from %h port %p%*", "ssh_connect" },
    { "Received disconnect from %h port %p:%*", "ssh_disconnect" },
    { "Received disconnect from %h: %*", "ssh_disconnect" },
    { "Connection closed by%c %h port %p", "ssh_disconnect" },
    { "Connection closed by %h", "ssh_disconnect" },
    { "Connection reset by%c %h port %p", "ssh_disconnect" },
    { "Disconnected from%c %h port %p", "ssh_disconnect" },
    { "Disconnecting%c %h port %p:%*", "ssh_disconnect" },
    { "Timeout, client not responding from%c %h port %p", "ssh_disconnect" },

    { "Unable to negotiate with %h port %p:%*", "ssh_handshake", "failure" },
    { "Did not receive identification string from %h port %p", "ssh_handshake", "failure" },
    { "Did not receive identification string from %h", "ssh_handshake", "failure" },
    { "Bad protocol version identification '%x' from %h port %p", "ssh_handshake", "failure" },
    { "Bad protocol version identification '%x' from %h", "ssh_handshake", "failure" },
    { "banner exchange: Connection from %h port %p:%*", "ssh_handshake", "failure" },
    { "ssh_dispatch_run_fatal: Connection from%c %h port %p:%*", "ssh_handshake", "failure" },
    { "Timeout before authentication for %h port %p", "ssh_handshake", "failure" },
    { "Timeout before authentication for connection from %h to %*", "ssh_handshake", "failure" },
    { "Magic value check failed %w on obfuscated handshake from %h port %p", "ssh_handshake",
      "failure" },
    { "reverse mapping checking getaddrinfo for %w [%h] failed%*", "ssh_reverse_lookup",
      "failure" },
    { "Address %h maps to %*", "ssh_reverse_lookup", "failure" },
};

/* What a form found. */
struct reading {
    struct bytes peer;
    struct bytes user; /* its data is NULL if there is none */
    int64_t port;      /* 0 if there is none */
};

/* A message, and a form, as far as they have been read. */
struct place {
    const char *text;
    const char *form;
};

/* An IPv6 address holds colons, so one that the form expects after a word is the word's last. */
static bool scan_word(struct place *place, struct bytes *word)
{
    if (!scan_until(&place->text, " ]", word))
        return false;
    if (*place->form == ':' && place->text[-1] == ':') {
        place->text--;
        word->length--;
    }
    return word->length > 0;
}

static bool skip_to_next_text(struct place *place)
{
    size_t length = strcspn(place->form, "%");
    place->text = memmem(place->text, strlen(place->text), place->form, length);
    return place->text != NULL;
}

static bool skip_rest(struct place *place)
{
    place->text = "";
    return true;
}

static bool read_placeholder(char letter, struct place *place, struct reading *reading)
{
    struct bytes unused;
    switch (letter) {
    case 'h':
        return scan_word(place, &reading->peer);
    case 'p':
        return scan_number(&place->text, 1, 5, &reading->port) && reading->port <= PORT_MAX;
    case 'w':
        return scan_word(place, &unused);
    case '_':
        return skip_to_next_text(place);
    case ':':
        return (*place->text == ':' || *place->text == '\0') && skip_rest(place);
    case '*':
        return skip_rest(place);
    default:
        g_assert_not_reached();
    }
}

static bool is_at_name(const char *form)
{
    return form[0] == '%' && strchr("nxuc", form[1]);
}

/* Reads up to the form's end or its user name. */
static bool read_fixed_part(struct place *place, struct reading *reading)
{
    while (*place->form && !is_at_name(place->form)) {
        char expected = *place->form++;
        bool fits = expected == '%' ? read_placeholder(*place->form++, place, reading)
                                    : *place->text++ == expected;
        if (!fits)
            return false;
    }
    return true;
}

static bool read_to_end(struct place place, struct reading *reading)
{
    return read_fixed_part(&place, reading) && *place.text == '\0';
}

/* Tries each place where the name could end. An account's name holds no tricks, so the first that
 * fits is right. A made-up name with more of the client's text after the address can fit twice,
 * and then it is better to blame nobody. */
static bool read_from_name(struct place place, bool is_made_up, struct reading *reading)
{
    size_t fit_count = 0;
    const char *name = place.text;
    for (const char *end = name; (end = strchr(end, *place.form)); end++) {
        struct reading trial = *reading;
        trial.user = (struct bytes){ name, (size_t)(end - name) };
        if (read_to_end((struct place){ end, place.form }, &trial)) {
            *reading = trial;
            fit_count++;
        }
        if (*end == '\0' || (fit_count == 1 && !is_made_up))
            break;
    }
    return fit_count == 1;
}

static bool read_from_connection(struct place place, struct reading *reading)
{
    if (scan_literal(&place.text, " invalid user "))
        return strlen(place.text) <= CONNECTION_BYTES_MAX && read_from_name(place, true, reading);
    if (scan_literal(&place.text, " authenticating user ") || scan_literal(&place.text, " user "))
        return read_from_name(place, false, reading);
    return read_to_end(place, reading);
}

static bool read_form(const char *form, const char *message, struct reading *reading)
{
    struct place place = { message, form };
    *reading = (struct reading){ 0 };
    if (!read_fixed_part(&place, reading))
        return false;

    if (scan_literal(&place.form, "%c"))
        return read_from_connection(place, reading);
    if (scan_literal(&place.form, "%n"))
        return read_from_name(place, true, reading);
    if (scan_literal(&place.form, "%x")) {
        bool fits = read_from_name(place, true, reading);
        reading->user = (struct bytes){ 0 };
        return fits;
    }
    if (scan_literal(&place.form, "%u")) {
        bool is_made_up = scan_literal(&place.text, "invalid user ") ||
                          scan_literal(&place.text, "illegal user ");
        return read_from_name(place, is_made_up, reading);
    }
    return *place.text == '\0';
}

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

static void offer_fields(struct event_draft *draft, const struct form *form,
                         const struct reading *reading)
{
    event_draft_offer(draft, "event.action", form->action);
    if (form->outcome)
        event_draft_offer(draft, "event.outcome", form->outcome);
    if (reading->user.data)
        event_draft_offer_copy(draft, "user.name", reading->user);
    if (reading->peer.data)
        event_draft_offer_copy(draft, "source.address", reading->peer);
    if (reading->port > 0)
        event_draft_offer_count(draft, "source.port", reading->port);
}

void sshd_decode(struct event_draft *draft, const char *message)
{
    message = bare_message(&draft->arena, message);
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        struct reading reading;
        if (*forms[i].text == *message && read_form(forms[i].text, message, &reading)) {
            offer_fields(draft, &forms[i], &reading);
            return;
        }
    }
}
