/* The decoder for OpenSSH's server: who tried what, and from where. */
#pragma once

#include "events/event_draft.h"

/* Offers `source.address`, `source.port`, `user.name`, `event.action` and `event.outcome`, as far
 * as the message tells them. It offers nothing if it does not know the message, or if a client
 * could have made it read another way. */
void sshd_decode(struct event_draft *draft, const char *message);
