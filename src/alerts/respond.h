/* Acknowledging and resolving an alert by hand. A repeat changes nothing. */
#pragma once

#include "alerts/alert.h"
#include "model/command.h"

enum {
    REMARK_BY_BYTES_MAX = 255,
    REMARK_COMMENT_BYTES_MAX = 2 * KIB,
};

/* Its shard is the one that the id names. */
struct respond_request {
    struct request request;
    const char *id;
    enum alert_status status;
    const char *by;
    const char *comment; /* may be NULL */
};

extern const struct command_type respond_command;
