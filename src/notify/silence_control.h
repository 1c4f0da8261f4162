/* Making and ending silences, on their home shard.
 *
 * A shard's inbox may be long, and its digests do not wait for it. So a change is followed by a
 * roll call, which each shard answers after it has taken the change, and the caller waits for that.
 */
#pragma once

#include "model/command.h"

extern const struct message_type roll_call_message;
extern const struct message_type present_message;
