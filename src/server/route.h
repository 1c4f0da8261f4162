/* A route of the API. Each api_*.c file has a table of its own, which ends in an empty row. */
#pragma once

#include "server/call.h"
#include "tokens/scope.h"

#define METHOD_GET (EVHTTP_REQ_GET | EVHTTP_REQ_HEAD)
#define METHOD_POST EVHTTP_REQ_POST
#define METHOD_PUT EVHTTP_REQ_PUT
#define METHOD_DELETE EVHTTP_REQ_DELETE

struct route {
    unsigned methods;
    const char *path; /* {queue}, {name} and {id} each stand for one segment */
    enum scope scope;
    void (*handle)(struct call *call);               /* ends the call, at once or later */
    const char *parameters[CALL_PARAMETERS_MAX + 1]; /* of the query */

    /* A token that is limited to queues is refused on a path without {queue}, unless this says
     * that the route has nothing to do with queues, or that its handler heeds the limit. */
    bool suits_limited_tokens;

    /* A device's token is let in too, and the handler holds it to that device. */
    bool suits_devices;

    /* Its handler heeds the call's actor, so an actor's token may use it, also from a web page. */
    bool suits_actors;
    bool takes_ticket; /* as the parameter `ticket`, in place of a token */
};
