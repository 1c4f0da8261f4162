/* The refusals that no route makes. They are problem documents too, and end their connection. */
#pragma once

#include "model/answer.h"

#include <event2/buffer.h>

/* A whole HTTP answer. The caller frees it. */
char *error_page_new(const struct problem *problem, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* evhttp refuses oversized and malformed requests by itself, with a page of HTML, and has no hook
 * for that. If such a page has just been added to a connection's output, this replaces it. */
bool error_page_replace(struct evbuffer *output, size_t added_bytes);

extern const struct problem problem_malformed;
