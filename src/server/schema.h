/* The features that this program has, and the stored format that they make together. */
#pragma once

#include "engine/engine.h"
#include "server/config.h"

/* Raise it, and add a migration, with any change to a table, a message or a packed column. */
enum {
    SCHEMA_VERSION = 1
};

void schema_init(struct schema *schema);
void schema_deinit(struct schema *schema);

/* Gives every feature of the batch's engine its part of a new configuration. */
void schema_configure(struct batch *batch, const struct config *config);

/* An engine with every feature. The store and the configuration must outlive it. */
struct engine *schema_new_engine(struct store *store, const struct config *config, uint64_t seed);
