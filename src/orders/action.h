/* Whether an action may be taken, and taking it. */
#pragma once

#include "orders/lifecycle.h"

struct ruling {
    const struct problem *problem; /* NULL if the action may be taken */
    const char *detail;            /* of the problem */

    const struct flow_action *action;
    enum role role;
    bool needs_slot; /* it makes the actor the expert of an open order */
};

/* Changes nothing. */
struct ruling action_judge(struct batch *batch, const struct action_request *ask,
                           const struct dossier *dossier);

/* Refuses the request, or takes the action and answers with the order, which must have been
 * fetched whole. If the ruling needs a slot, that has been taken. */
void action_conclude(struct batch *batch, struct action_request *ask, const struct dossier *dossier,
                     const struct ruling *ruling);
