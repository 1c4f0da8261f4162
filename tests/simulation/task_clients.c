#include "task_actors.h"

enum {
    DELAY_MS_MAX = 20 * SECOND_MS,
    BURST_MAX = 20,
    ARRAY_MAX = 12,
    FLOOD_COUNT = 2100,
};

struct clients {
    struct queue_record *queue;
    int64_t pause_ms_max;
    int64_t key_percent;
    int64_t key_count;
    int64_t priority_max;
};

/* The tasks of one request. They lie side by side in the ledger. */
struct order {
    struct queue_record *queue;
    guint first;
    guint count;
};

static struct task_record *task_at(const struct order *order, guint index)
{
    return order->queue->tasks->pdata[order->first + index];
}

static void see_array(const struct order *order, const struct json *body)
{
    const struct json *entry = view_first(body, "tasks");
    for (guint i = 0; i < order->count; i++, entry = entry->next) {
        g_assert_true(entry && view_is(entry, "id", task_at(order, i)->spec.id));
        ledger_see_creation(task_at(order, i), view_boolean(entry, "created"));
    }
}

static void see_create(const struct exchange *exchange)
{
    const struct order *order = exchange->actor;
    struct task_record *first = task_at(order, 0);
    if (exchange_is_in_doubt(exchange)) {
        for (guint i = 0; i < order->count; i++)
            task_at(order, i)->may_exist = true;
    } else if (exchange_is_refused_as(exchange, "BACKLOG_FULL")) {
        REACHED("task: refused by a full backlog");
        ledger_see_absence(first);
    } else if (order->count > 1) {
        see_array(order, exchange->body);
    } else {
        ledger_see_creation(first, exchange->status == STATUS_CREATED);
        ledger_see_task(first, exchange->body);
    }
}

static void send_create(void *actor)
{
    static const struct exchange_type type = { &task_create_command, see_create,
                                               .repeat = send_create };
    struct order *order = actor;
    const struct queue_record *queue = order->queue;
    struct exchange *exchange =
        EXCHANGE_NEW(queue->world, &type, order, queue->name, struct create_request);
    struct create_request *create = exchange->request;
    create->queue = queue->name;
    create->specs = ARENA_NEW(&exchange->arena, struct task_spec, order->count);
    create->spec_count = order->count;
    create->is_array = order->count > 1;
    for (guint i = 0; i < order->count; i++)
        create->specs[i] = task_at(order, i)->spec;
    exchange_send(exchange, "create %u from %s", order->count, create->specs[0].id);
}

static struct task_spec next_spec(const struct queue_record *queue)
{
    struct arena *arena = &queue->world->arena;
    struct task_spec spec = TASK_SPEC_DEFAULT;
    spec.id = arena_printf(arena, "%s-%u", queue->name, queue->tasks->len);
    spec.payload = arena_printf(arena, "[%u]", queue->tasks->len);
    return spec;
}

static void conceive(const struct clients *clients)
{
    struct world *world = clients->queue->world;
    struct task_spec spec = next_spec(clients->queue);
    spec.priority = draw(world, -clients->priority_max, clients->priority_max);
    if (chance(world, clients->key_percent))
        spec.key = arena_printf(&world->arena, "k%" PRId64, draw(world, 1, clients->key_count));
    if (chance(world, 25))
        spec.delay_ms = draw_scale(world, 1, DELAY_MS_MAX);
    else if (chance(world, 25))
        spec.run_at_ms = world->now.wall_ms + draw(world, -DELAY_MS_MAX, DELAY_MS_MAX);
    if (chance(world, 25))
        spec.max_retries = draw(world, 0, 2);
    ledger_conceive(clients->queue, &spec);
}

/* For the tasks from `first` on. */
static struct order *order_new(struct queue_record *queue, guint first)
{
    struct order *order = WORLD_NEW(queue->world, struct order);
    *order = (struct order){ queue, first, queue->tasks->len - first };
    return order;
}

static void place_order(const struct clients *clients)
{
    struct world *world = clients->queue->world;
    guint first = clients->queue->tasks->len;
    for (int64_t count = chance(world, 10) ? draw(world, 2, ARRAY_MAX) : 1; count > 0; count--)
        conceive(clients);

    struct order *order = order_new(clients->queue, first);
    send_create(order);

    /* A twin, often in the same batch. */
    if (chance(world, 10))
        world_after(world, draw_scale(world, 0, 5 * SECOND_MS), send_create, order);
}

static void act(void *actor)
{
    struct clients *clients = actor;
    struct world *world = clients->queue->world;
    if (world->is_calm)
        return;

    for (int64_t count = chance(world, 10) ? draw(world, 2, BURST_MAX) : 1; count > 0; count--)
        place_order(clients);
    world_after(world, draw(world, 0, clients->pause_ms_max), act, clients);
}

void task_clients_start(struct queue_record *queue)
{
    struct world *world = queue->world;
    struct clients *clients = WORLD_NEW(world, struct clients);
    clients->queue = queue;
    clients->pause_ms_max = draw_scale(world, SECOND_MS, 8 * SECOND_MS);
    clients->key_percent = 45 * draw(world, 0, 2);
    clients->key_count = draw(world, 1, 5);
    clients->priority_max = draw(world, 0, 2);
    world_after(world, 0, act, clients);
}

void task_clients_flood(struct queue_record *queue)
{
    guint first = queue->tasks->len;
    for (int i = 0; i < FLOOD_COUNT; i++) {
        struct task_spec spec = next_spec(queue);
        spec.key = FLOOD_KEY;
        spec.delay_ms = 365 * DAY_MS;
        ledger_conceive(queue, &spec);
    }
    world_after(queue->world, 0, send_create, order_new(queue, first));
}
