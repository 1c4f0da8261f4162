/* Empties a digest into a notification when its time has come. */
#pragma once

#include "alerts/digest.h"

/* For a digest that has alerts waiting, and no timer yet. */
void digest_set_timer(struct batch *batch, const struct digest *digest);

void digest_free_timers(struct link *timers);
