/* Writes a notice as a MIME message. */
#pragma once

#include "delivery/endpoint.h"
#include "delivery/notice.h"

#include <stdbool.h>

/* Whether it is a bare address in ASCII, which needs no quoting in a header or a command. */
bool mail_address_is_valid(const char *address);

/* Lines of ASCII that end in CRLF. The same arguments give the same bytes, so that a mailbox can
 * drop a repeat by its Message-ID. */
struct bytes mail_message_make(struct arena *arena, const struct mail_settings *settings,
                               const char *id, const struct notice *notice);
