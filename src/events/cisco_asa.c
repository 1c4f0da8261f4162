/* Cisco's ASA firewalls, and the PIX, FWSM and FTD that share their messages. */
#include "events/decoders.h"

#include "events/message_form.h"

/* A refused login is logged by AAA and again by the service, and only AAA's line is common to all
 * services. Of an accepted one, only the service's line has the address. */
static const struct meaning login_failed = { "authentication", "asa_login", "failure" };
static const struct meaning login_accepted = { "authentication", "asa_login", "success" };

static const struct message_form forms[] = {
    /* 302013, 302015. They name the outer end first, whichever end began. */
    { "Built inbound %t connection %w for %_:%h/%p %_ to %_:%H/%P%*", &meaning_connection_allowed },
    { "Built outbound %t connection %w for %_:%H/%P %_ to %_:%h/%p%*",
      &meaning_connection_allowed },

    /* 106023, 106010, 106014 */
    { "Deny %t src %_:%h/%p%_ dst %_:%H/%P%*", &meaning_connection_denied },
    { "Deny %t src %_:%h dst %_:%H%*", &meaning_connection_denied },
    { "Deny protocol %t src %_:%h dst %_:%H %*", &meaning_connection_denied },
    { "Deny inbound %t src %_:%h/%p%_ dst %_:%H/%P%*", &meaning_connection_denied },
    { "Deny inbound %t src %_:%h dst %_:%H%*", &meaning_connection_denied },

    /* 106001, 106006, 106007, 106015 */
    { "Inbound %t connection denied from %h/%p to %H/%P %*", &meaning_connection_denied },
    { "Deny inbound %t from %h/%p to %H/%P %*", &meaning_connection_denied },
    { "Deny %t (no connection) from %h/%p to %H/%P %*", &meaning_connection_denied },

    /* 106100 */
    { "access-list %w denied %t %_/%h(%p)%_-> %_/%H(%P)%*", &meaning_connection_denied },
    { "access-list %w permitted %t %_/%h(%p)%_-> %_/%H(%P)%*", &meaning_connection_allowed },

    /* 710003, 710005, 313001: to the firewall itself. A well-known port is given by its name. */
    { "%t access denied by ACL from %h/%p to %_:%H/%P", &meaning_connection_denied },
    { "%t access denied by ACL from %h/%p to %_:%H/%w", &meaning_connection_denied },
    { "%t request discarded from %h/%p to %_:%H/%P", &meaning_connection_denied },
    { "%t request discarded from %h/%p to %_:%H/%w", &meaning_connection_denied },
    { "Denied %t type=%_ from %h on interface %*", &meaning_connection_denied },

    /* 113005, 113015 */
    { "AAA user authentication Rejected : %_ : user = %n : user IP = %h", &login_failed },
    { "AAA user authentication Rejected : %_ : user = %n: user IP = %h", &login_failed },
    { "AAA user authentication Rejected : %_ : user = %n", &login_failed },

    /* 605004, 611102, 716039 */
    { "Login denied from %h/%p to %_:%H/%w for user \"%n\"", &meaning_failure_detail },
    { "User authentication failed: IP address: %h, Uname: %n", &meaning_failure_detail },
    { "Group <%_> User <%n> IP <%h> Authentication: rejected, Session Type: %w",
      &meaning_failure_detail },

    /* 605005, 716038, 113039 */
    { "Login permitted from %h/%p to %_:%H/%w for user \"%n\"", &login_accepted },
    { "Group <%_> User <%n> IP <%h> Authentication: successful, Session Type: %w",
      &login_accepted },
    { "Group <%_> User <%n> IP <%h> AnyConnect parent session started.", &login_accepted },
    { 0 },
};

bool cisco_asa_decode(struct event_draft *draft, const char *message)
{
    return message_form_decode(draft, message, forms);
}
