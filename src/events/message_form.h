/* Decodes a message by the forms that its program prints. */
#pragma once

#include "events/common_fields.h"

/* In a form, a byte stands for itself, except for:
 *
 *   %h %p  the source's name or address, and its port      %w  a word
 *   %H %P  the same of the destination                     %*  anything
 *   %t     the transport                                   %_  anything, up to the text after it
 *   %:     the end, or ":" and anything
 *
 * and at most one user name, which may be empty or hold spaces:
 *
 *   %n  a name that the client made up; %x is the same for text that is no user name
 *   %u  an account's name, or "invalid user %n"
 *   %c  whose connection it is, as sshd puts it: nothing, " user NAME", " authenticating user NAME"
 *       or " invalid user %n" */
struct message_form {
    const char *text;
    const struct meaning *meaning;
};

/* Offers what the first form that fits has found. `forms` ends in a row without text. False if none
 * fits, or if a client could have made the message read another way. */
bool message_form_decode(struct event_draft *draft, const char *message,
                         const struct message_form *forms);
