/* A server: the real engine and store, stepped as its thread would step them. */
#pragma once

#include "cast.h"
#include "rig.h"

struct node {
    struct world *world;
    struct cast *cast;
    struct rig *rig;      /* its engine is NULL while the server is down */
    struct store *reader; /* for lists */
    int64_t life;         /* grows with each crash */
    bool is_stopping;
    int64_t recovered_ms; /* the latest step that began with shards missing */

    const char *config_file;
    bool is_reloading;

    int64_t sync_ms_max;
    int64_t busy_until_ms; /* with the latest batch's commit */
    GSequenceIter *next_step;
    int64_t next_step_ms;

    /* Faults that wait for the next step. */
    int64_t clock_step_ms;
    int64_t stall_ms; /* of its commit */
    bool should_crash;
    bool should_crash_with_store; /* not before the store's next failure */
};

void node_init(struct node *node, struct world *world, struct cast *cast);
void node_deinit(struct node *node);

/* False if the server is down. */
bool node_submit(struct node *node, struct request *request);

bool node_is_up(const struct node *node);
bool node_is_ready(const struct node *node);

/* Writes a new configuration file, and has the server reload it. */
void node_reload(struct node *node);

/* The server starts no more work, as after SIGTERM. It ends with the next crash. */
void node_drain(struct node *node);

/* The newest rows that match, as the API's lists read them. The caller frees the array. */
GPtrArray *node_list(struct node *node, struct scan scan, struct arena *arena);

/* The same for all that match, each as the struct json that `write` makes of it. */
GPtrArray *node_list_json(struct node *node, struct scan scan,
                          void (*write)(const void *row, GString *out), struct arena *arena);
