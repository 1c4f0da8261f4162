/* Ends the wait of a request that the rules keep, such as a long poll, as if its time were up. */
#pragma once

#include "model/command.h"
#include "model/wheel.h"

/* It follows that request to the same shard. Their sender keeps both until both are answered. */
struct withdrawal {
    struct request request;
    struct timer *wait_timer; /* the other request's, which is set for as long as that waits */
};

extern const struct command_type withdrawal_command;
