/* The built-in decoders, each of which has a file of its own. A decoder offers the common fields
 * that a message tells, and gives false, with nothing offered, if it does not know the message. */
#pragma once

#include "events/event_draft.h"

typedef bool message_decoder(struct event_draft *draft, const char *message);

/* For the messages of one program. */
bool sshd_decode(struct event_draft *draft, const char *message);
bool sudo_decode(struct event_draft *draft, const char *message);
bool netfilter_decode(struct event_draft *draft, const char *message);
bool pfsense_filter_decode(struct event_draft *draft, const char *message);
bool pfsense_login_decode(struct event_draft *draft, const char *message);

/* For those of any program. */
bool pam_decode(struct event_draft *draft, const char *message);

/* For what follows a tag such as "%ASA-6-302013: ". */
bool cisco_asa_decode(struct event_draft *draft, const char *message);
