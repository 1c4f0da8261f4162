/* evhttp refuses oversized and malformed requests by itself, with a page of HTML, and has no hook
 * for that. This turns those pages into problem documents on their way out. */
#pragma once

#include <event2/bufferevent.h>

/* For evhttp_set_bevcb. */
struct bufferevent *error_page_new_connection(struct event_base *loop, void *unused);
