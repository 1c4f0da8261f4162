/* The ports that syslog inputs listen on. */
#pragma once

#include "events/address.h"
#include "inputs/settings.h"

/* Whether the two could not listen at once. */
bool port_is_shared(const struct input_settings *one, const struct input_settings *other);

/* A socket that is bound and does not block, or -1 with *error set. */
int port_open(const struct input_settings *settings, GError **error);

/* Whether port_open would work, once the caller has given up the port if it `is_held`. */
bool port_check(const struct input_settings *settings, bool is_held, GError **error);

/* In canonical form. */
struct address_text port_host_of(const struct sockaddr_storage *address);
