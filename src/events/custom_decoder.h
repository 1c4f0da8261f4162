/* The decoders that users write: patterns whose named groups become fields. */
#pragma once

#include "events/event_draft.h"

struct custom_decoder {
    const char *const *programs; /* whose messages it reads, then NULL; NULL itself for any */
    GPtrArray *patterns;         /* of struct regex, each from regex_new_with_fields */
    struct event fixed;          /* the fields that every event gets if a pattern matches */
};

/* Gives the event the fields of the first pattern, of the first decoder, that matches its message,
 * in place of those that it had. False if none does. `program` is empty if the event has none. */
bool custom_decoders_run(const GPtrArray *decoders, struct event_draft *draft, const char *program,
                         const char *message);
