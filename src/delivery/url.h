/* Questions about a URL, answered by the same parser that will fetch it. */
#pragma once

#include <stdbool.h>

/* Whether it is a whole URL, with the scheme http or https. */
bool url_is_http(const char *url);

/* Whether its host is this machine, by its very name or address. Looks nothing up. */
bool url_is_loopback(const char *url);
