/* Questions about a URL, answered by the same parser that will fetch it. */
#pragma once

#include <stdbool.h>

/* Whether it is a whole URL, with the scheme http or https. */
bool url_is_http(const char *url);

/* Whether its host is this machine, by its very name or address. Looks nothing up. */
bool url_is_loopback(const char *url);

/* The parts of it that could be credentials, in the forms that a server gets or decodes them in.
 * The longest is first. The caller frees the result with g_strfreev. */
char **url_credentials(const char *url);
