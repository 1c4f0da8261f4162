/* A guardian is a small process that starts one program, watches over its group, and reports.
 *
 * It talks to the pool over a socket of packets, the channel. A packet from the pool is an int64_t,
 * the lease's new end. The end of the pool's writing asks for a stop, and a closed channel, which
 * is also what the pool's death looks like, for a kill. The one packet back is the report. */
#pragma once

#include "delivery/exec.h"
#include "delivery/exec_output.h"

#include <limits.h>

struct exec_order {
    int channel;
    int input;          /* a file */
    int64_t timeout_us; /* these two are times of the monotonic clock */
    int64_t lease_ends_us;

    /* Unless this is 0, so much of standard output takes the input's place in its file, once the
     * group is gone. A report could not hold it. */
    size_t capture_bytes_max;

    size_t words_bytes;

    /* The folder, which may be empty, and then the command. Each ends in a NUL. */
    char words[PATH_MAX + EXEC_COMMAND_BYTES_MAX];
};

enum exec_ending {
    EXEC_EXITED,      /* `code` is its exit status */
    EXEC_SIGNALLED,   /* `code` is the signal, which was not the guardian's */
    EXEC_NOT_STARTED, /* `code` is an errno */
    EXEC_TIMED_OUT,
    EXEC_LEASE_ENDED,
    EXEC_STOPPED,
    EXEC_UNGUARDED, /* the guardian died without a report */
    EXEC_CAPTURE_LOST,
};

struct exec_report {
    enum exec_ending ending;
    int code;
    size_t captured_bytes;
    struct exec_output output;
};

/* All of a guardian's life. The process must have every signal blocked, and its three standard
 * descriptors open. */
void exec_guardian_run(struct exec_order *order);

/* Reports that the order's program could not be started. */
void exec_guardian_refuse(const struct exec_order *order, int error_number);
