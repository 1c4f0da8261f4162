/* A route of the API. Each api_*.c file has a table of its own, which ends in an empty row. */
#pragma once

#include "server/call.h"

#define METHOD_GET (EVHTTP_REQ_GET | EVHTTP_REQ_HEAD)
#define METHOD_POST EVHTTP_REQ_POST
#define METHOD_PUT EVHTTP_REQ_PUT
#define METHOD_DELETE EVHTTP_REQ_DELETE

/* What a token must have for a route. The admin scope includes all others. */
enum scope {
    SCOPE_ADMIN,
    SCOPE_READ,
    SCOPE_SUBMIT,
    SCOPE_WORK,
    SCOPE_INGEST,
    SCOPE_ORDERS,
    SCOPE_NONE, /* the route needs no token */
};

struct route {
    unsigned methods;
    const char *path; /* {queue}, {name} and {id} each stand for one segment */
    enum scope scope;
    void (*handle)(struct call *call);               /* ends the call, at once or later */
    const char *parameters[CALL_PARAMETERS_MAX + 1]; /* of the query */
};
