/* Finds a request's route, checks its token and its path, and calls the handler. */
#pragma once

#include <event2/http.h>

/* A listener_handler, whose context is the struct server. */
void routes_handle(struct evhttp_request *http, void *server);
