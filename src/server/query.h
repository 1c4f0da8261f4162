/* The parameters of a request's query. */
#pragma once

#include "server/call.h"

/* Fills the call's parameters with the decoded values of these names, which end in NULL. False,
 * with the refusal in the call's answer, if the query has any other or is malformed. */
bool query_read(struct call *call, const char *const *names);
