/* Lets pages of the configured origins call the routes that take an actor's token. */
#pragma once

#include "server/call.h"
#include "server/config_setting.h"

/* Reads origins into a `const char *const *`, as a browser would write them. */
extern const struct setting_type cors_origins_type;

/* Adds the headers that let the call's origin read its answer, if that origin may. */
void cors_allow(struct call *call);

/* Answers the OPTIONS request by which a browser asks first, and ends the call. */
void cors_answer_preflight(struct call *call);
