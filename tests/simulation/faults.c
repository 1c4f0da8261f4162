#include "faults.h"

#include "node.h"

enum {
    KIND_PERCENT = 55,
    CLOCK_STEP_MS_MAX = 2 * MINUTE_MS,
    STALL_MS_MAX = 8 * SECOND_MS,
    STOP_MS_MAX = 3 * SECOND_MS,
};

/* After `spared_count` operations of that aim, `fail_count` fail. */
static void arm_store(struct node *node, enum aim aim, int64_t spared_count, int64_t fail_count)
{
    struct faulty_store *store = &node->rig->store;
    store->aim = aim;
    store->fail_from = store->operation_count + spared_count;
    store->fail_count = fail_count;
    store->do_failures_land = chance(node->world, 50);
    node->should_crash_with_store = false;
}

static void fail_commit(struct node *node)
{
    arm_store(node, AIM_COMMITS, 0, draw_scale(node->world, 1, 3));
}

static void fail_read(struct node *node)
{
    arm_store(node, AIM_READS, draw(node->world, 0, 20), 1);
}

/* These also hit the claims and the loading by which the engine recovers. */
static void fail_for_a_while(struct node *node)
{
    arm_store(node, AIM_ALL, 0, draw(node->world, 2, 8));
}

static void crash_in_commit(struct node *node)
{
    arm_store(node, AIM_COMMITS, 0, 1);
    node->should_crash_with_store = true;
}

static void crash_after_commit(struct node *node)
{
    node->should_crash = true;
}

static void end_stop(void *actor)
{
    struct node *node = actor;
    node->should_crash |= node->is_stopping;
}

static void stop(struct node *node)
{
    if (!node_is_up(node))
        return;
    node_drain(node);
    world_after(node->world, draw(node->world, 0, STOP_MS_MAX), end_stop, node);
}

static void stall(struct node *node)
{
    node->stall_ms = draw_scale(node->world, 100, STALL_MS_MAX);
}

static void set_clock_forward(struct node *node)
{
    node->clock_step_ms = draw_scale(node->world, 100, CLOCK_STEP_MS_MAX);
}

static void set_clock_back(struct node *node)
{
    node->clock_step_ms = -draw_scale(node->world, 100, CLOCK_STEP_MS_MAX);
}

static void (*const kinds[])(struct node *node) = {
    fail_commit, fail_read, fail_for_a_while,  crash_in_commit, crash_after_commit,
    stop,        stall,     set_clock_forward, set_clock_back,  node_reload,
};

struct source {
    struct world *world;
    void (*strike)(struct node *node);
    int64_t pause_ms_max;
};

static void strike(void *actor)
{
    struct source *source = actor;
    struct world *world = source->world;
    if (world->is_calm)
        return;

    source->strike(world->node);
    world_after(world, draw(world, 1, source->pause_ms_max), strike, source);
}

void faults_start(struct world *world)
{
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (!chance(world, KIND_PERCENT))
            continue;
        struct source *source = WORLD_NEW(world, struct source);
        *source =
            (struct source){ world, kinds[i], draw_scale(world, 3 * SECOND_MS, 2 * MINUTE_MS) };
        world_after(world, draw(world, 1, source->pause_ms_max), strike, source);
    }
}

void faults_stop(struct world *world)
{
    struct node *node = world->node;
    arm_store(node, AIM_ALL, 0, 0);
    node->clock_step_ms = 0;
    node->stall_ms = 0;
    node->should_crash = node->is_stopping;
}
