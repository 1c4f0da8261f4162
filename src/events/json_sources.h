/* The programs whose JSON we know. Each function tells its program's events by their fields, and
 * offers the common fields for them. For any other event it gives false. */
#pragma once

#include "events/event_draft.h"

bool suricata_map(struct event_draft *draft);
bool wazuh_map(struct event_draft *draft);
bool falco_map(struct event_draft *draft);
bool windows_map(struct event_draft *draft);

/* What `journalctl -o json` prints. An entry is a log line in other clothes. */
bool journal_map(struct event_draft *draft);
