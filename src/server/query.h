/* The parameters of a request's query. */
#pragma once

#include "server/call.h"

/* Decodes those that the call's route names. False, with the refusal in the call's answer, if the
 * query has any other or is malformed. */
bool query_read(struct call *call);

/* NULL if the query lacks it. */
const char *query_get(const struct call *call, const char *name);
