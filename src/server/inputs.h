/* The server's inputs, kept as its configuration has them. */
#pragma once

#include "server/server.h"

/* Makes no input yet. */
struct inputs *inputs_new(struct server *server);

/* After the server's threads have stopped. */
void inputs_free(struct inputs *inputs);

/* False, with *error set, if a port that the configuration needs cannot be had. Changes nothing. */
bool inputs_check(const struct inputs *inputs, const struct config *config, GError **error);

/* Opens the new inputs and closes those that are gone. The others go on, with their new settings.
 */
void inputs_configure(struct inputs *inputs, const struct config *config);

/* Closes them all for good. What they have read is still committed. */
void inputs_stop(struct inputs *inputs);

/* Whether something that was read is not committed yet. */
bool inputs_are_busy(const struct inputs *inputs);

/* Whether those of the server's start have stored where they begin, or cannot. From then on, a
 * crash misses nothing that they could have read. */
bool inputs_have_begun(struct inputs *inputs);

/* Adds the member `inputs` to an object. */
void inputs_write_json(const struct inputs *inputs, GString *out);
void inputs_write_metrics(const struct inputs *inputs, GString *out);
