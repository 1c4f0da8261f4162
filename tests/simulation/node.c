#include "node.h"

#include "base/container.h"
#include "base/timestamp.h"
#include "exchange.h"
#include "handler.h"
#include "stamp.h"
#include "store/sqlite.h"

enum {
    SLEEP_MS_MAX = SECOND_MS,
    DOWN_MS_MAX = 15 * SECOND_MS,
    CROWD_MIN = 8,
};

static void step(void *actor);

static void step_by(struct node *node, int64_t at_ms)
{
    at_ms = MAX(at_ms, node->busy_until_ms);
    if (node->next_step && node->next_step_ms <= at_ms)
        return;

    g_clear_pointer(&node->next_step, g_sequence_remove);
    node->next_step_ms = at_ms;
    node->next_step = world_after(node->world, at_ms - node->world->now.monotonic_ms, step, node);
}

static const struct config *parse_config(const char *text)
{
    g_autoptr(GError) error = NULL;
    const struct config *config = config_parse(bytes_of(text), "simulation.yaml", &error);
    g_assert_no_error(error);
    return config;
}

static void adopt_config(struct node *node, const struct config *config)
{
    config_unref(node->rig->config);
    node->rig->config = config;
    cast_adopt(node->cast);
}

static void restart(void *actor)
{
    struct node *node = actor;
    trace(node->world, "the server starts");
    adopt_config(node, parse_config(node->config_file));
    node->rig->now = node->world->now;
    rig_start(node->rig);
    step_by(node, node->world->now.monotonic_ms);
}

/* Nothing that the last step released gets out, though its commit may have landed. */
static void crash(struct node *node, struct release *release)
{
    struct world *world = node->world;
    trace(world, "FAULT: the server dies");
    REACHED_IF(!list_is_empty(&release->runs), "crash: between a commit and its calls");
    world->outage_count++;
    node->life++;
    node->is_stopping = node->should_crash = node->should_crash_with_store = false;

    rig_stop(node->rig, release);
    for (struct link *link; (link = list_pop(&release->requests));) {
        struct request *request = CONTAINER_OF(link, struct request, link);
        REACHED_IF(request->answer.status == STATUS_CREATED, "crash: between a commit and its 201");
        answer_deinit(&request->answer);
        exchange_answer(request, 0);
    }
    for (struct link *link; (link = list_pop(&release->runs));)
        run_free(CONTAINER_OF(link, struct run, link));
    world_after(world, draw_scale(world, 10, DOWN_MS_MAX), restart, node);
}

static void let_out(struct node *node, struct release *release, int64_t delay_ms)
{
    int answer_count = 0;
    for (struct link *link; (link = list_pop(&release->requests)); answer_count++)
        exchange_answer(CONTAINER_OF(link, struct request, link), delay_ms);
    for (struct link *link; (link = list_pop(&release->runs));)
        handler_call(node->world, CONTAINER_OF(link, struct run, link), delay_ms);
    REACHED_IF(answer_count >= CROWD_MIN, "engine: many requests shared a batch");
}

static void set_clock(struct node *node)
{
    struct world *world = node->world;
    struct clock_step change = { world->now.wall_ms, node->clock_step_ms };
    g_array_append_val(world->clock_steps, change);
    world->now.wall_ms += change.by_ms;
    node->clock_step_ms = 0;

    REACHED_IF(change.by_ms >= CLOCK_STEP_NOTICED_MS, "clock: set forward");
    REACHED_IF(change.by_ms <= -CLOCK_STEP_NOTICED_MS, "clock: set back");
    trace(world, "FAULT: the clock is set by %+" PRId64 " ms, to %s", change.by_ms,
          timestamp_format(world->now.wall_ms).text);
}

static void note_store_failure(struct node *node)
{
    const struct faulty_store *store = &node->rig->store;
    bool is_commit = store->aim == AIM_COMMITS;
    REACHED_IF(is_commit && !store->do_failures_land, "store: a commit failed");
    REACHED_IF(is_commit && store->do_failures_land, "store: a commit landed, but seemed to fail");
    REACHED_IF(store->aim == AIM_READS, "store: a read failed");
    REACHED_IF(node->should_crash_with_store, "crash: in a commit");
    node->world->outage_count++;
    node->should_crash |= node->should_crash_with_store;
}

static void sleep_after(struct node *node, int64_t commit_ms)
{
    struct moment now = node->world->now;
    int64_t sleep_ms = engine_next_step_ms(node->rig->engine) - now.wall_ms;
    node->busy_until_ms = now.monotonic_ms + commit_ms;
    step_by(node, now.monotonic_ms + MIN(sleep_ms, SLEEP_MS_MAX));
}

static void step(void *actor)
{
    struct node *node = actor;
    struct engine *engine = node->rig->engine;
    node->next_step = NULL;
    if (node->clock_step_ms != 0)
        set_clock(node);
    if (!engine_status(engine).is_ready)
        node->recovered_ms = node->world->now.monotonic_ms;

    struct release release;
    release_init(&release);
    int64_t failure_count = engine_status(engine).failure_count;
    engine_step(engine, node->world->now, &release);
    if (engine_status(engine).failure_count != failure_count)
        note_store_failure(node);
    if (node->should_crash) {
        crash(node, &release);
        return;
    }
    int64_t commit_ms = draw(node->world, 1, node->sync_ms_max) + node->stall_ms;
    if (node->stall_ms > 0) {
        REACHED("store: a commit stalled");
        trace(node->world, "FAULT: this commit takes %" PRId64 " ms", commit_ms);
        node->stall_ms = 0;
    }
    let_out(node, &release, commit_ms);
    sleep_after(node, commit_ms);
}

void node_init(struct node *node, struct world *world, struct cast *cast)
{
    *node = (struct node){ .world = world, .cast = cast, .config_file = cast_draft(cast) };
    node->sync_ms_max = draw_scale(world, 2, 100);
    node->rig = rig_new(node->config_file);
    node->reader = sqlite_store_open_reader(node->rig->path, &node->rig->schema, NULL);
    g_assert_nonnull(node->reader);
    cast_adopt(cast);
    step_by(node, 0);
}

void node_deinit(struct node *node)
{
    /* The rig can only be freed while no request waits in its engine. */
    struct release release;
    release_init(&release);
    rig_stop(node->rig, &release);
    rig_start(node->rig);
    node->reader->driver->close(node->reader);
    rig_free(node->rig);
}

bool node_is_up(const struct node *node)
{
    return node->rig->engine != NULL;
}

bool node_is_ready(const struct node *node)
{
    return node_is_up(node) && !node->is_stopping && engine_status(node->rig->engine).is_ready;
}

bool node_submit(struct node *node, struct request *request)
{
    if (!node_is_up(node))
        return false;

    engine_submit(node->rig->engine, request);
    step_by(node, node->world->now.monotonic_ms);
    return true;
}

struct reload {
    struct request request;
    const struct config *config;
    bool is_applied;
};

static void apply_reload(struct batch *batch, void *command)
{
    struct reload *reload = command;
    schema_configure(batch, reload->config);
    reload->is_applied = true;
    batch_answer(batch, &reload->request, STATUS_OK);
}

/* Settings are not stored, so they are in force even if their batch failed. */
static void end_reload(const struct exchange *exchange)
{
    struct node *node = exchange->actor;
    const struct reload *reload = exchange->request;
    node->is_reloading = false;
    REACHED_IF(reload->is_applied, "reload: took effect");
    if (reload->is_applied)
        adopt_config(node, reload->config);
    else
        config_unref(reload->config);
}

void node_reload(struct node *node)
{
    static const struct command_type command = { .apply = apply_reload };
    static const struct exchange_type type = { &command, end_reload, .is_local = true };
    if (node->is_reloading)
        return;

    node->config_file = cast_draft(node->cast);
    if (!node_is_up(node))
        return;

    struct exchange *exchange = EXCHANGE_NEW(node->world, &type, node, "", struct reload);
    ((struct reload *)exchange->request)->config = parse_config(node->config_file);
    node->is_reloading = true;
    exchange_send(exchange, "reload");
}

void node_drain(struct node *node)
{
    REACHED("engine: told to stop");
    trace(node->world, "the server is told to stop");
    node->is_stopping = true;
    engine_drain(node->rig->engine);
    step_by(node, node->world->now.monotonic_ms);
}

GPtrArray *node_list(struct node *node, struct scan scan, struct arena *arena)
{
    scan.kind = SCAN_NEWEST;
    scan.from = INT64_MAX;
    scan.bytes_max = SIZE_MAX;
    struct page page = { .arena = arena, .rows = g_ptr_array_new() };
    g_assert_true(node->reader->driver->scan(node->reader, &scan, &page, NULL));
    node->reader->driver->abandon(node->reader);
    return page.rows;
}

GPtrArray *node_list_json(struct node *node, struct scan scan,
                          void (*write)(const void *row, GString *out), struct arena *arena)
{
    scan.rows_max = SCAN_FILTERED_ROWS_MAX;
    GPtrArray *list = node_list(node, scan, arena);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < list->len; i++) {
        write(list->pdata[i], g_string_truncate(text, 0));
        list->pdata[i] =
            json_parse(arena, arena_bytes(arena, pack_result(text)), JSON_DEPTH_MAX, NULL);
    }
    return list;
}
