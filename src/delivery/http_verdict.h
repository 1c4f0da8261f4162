/* What an HTTP handler's answer means for its task. */
#pragma once

#include "delivery/http.h"
#include "tasks/attempt.h"

/* The verdict's text lives in the arena. */
struct verdict http_verdict(const struct http_answer *answer, const struct endpoint *endpoint,
                            struct arena *arena);

/* The same for an answer that is a failure whatever its status. Its error quotes the answer. */
struct verdict http_failure(const struct http_answer *answer, const struct endpoint *endpoint,
                            struct arena *arena);
