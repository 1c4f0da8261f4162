/* What the configuration says of one input. */
#pragma once

#include "inputs/framing.h"

#include <openssl/types.h>
#include <sys/socket.h>

enum {
    INPUTS_MAX = 256
};

enum input_kind {
    INPUT_UDP,
    INPUT_TCP,
    INPUT_FILE,
    INPUT_JOURNAL,
};

struct input_settings {
    /* Says what it reads, so an input of the same name is the same input. Its position is stored
     * under this. */
    const char *name;
    enum input_kind kind;
    GTimeZone *zone;     /* NULL for the host's */
    const char *charset; /* NULL for UTF-8 */

    const char *path; /* a file's; a journal's folder, or NULL for the host's journal */

    struct sockaddr_storage address;
    socklen_t address_length;
    enum framing framing;
    SSL_CTX *tls; /* NULL for plain TCP */
};
