/* The logs of switches, routers and firewalls, whose messages start with a tag: Cisco's
 * "%LINK-3-UPDOWN", Huawei's "%%01IFNET/4/IF_STATE(l)" or H3C's "%%10SHELL/5/SHELL_LOGIN". */
#pragma once

#include "events/event_draft.h"

/* Reads all that stands between a line's priority and its tag, and moves *text to the tag. False,
 * with nothing changed, if the line has no tag or if other text comes before it. */
bool device_log_read_header(struct event_draft *draft, const char **text);

/* A decoder for a message that starts with a tag, or whose tag a relay took for the program. */
bool device_log_decode(struct event_draft *draft, const char *program, const char *message);
