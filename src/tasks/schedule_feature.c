/* Plugs the rules of schedules into an engine. */
#include "tasks/schedule_clock.h"
#include "tasks/schedule_save.h"
#include "tasks/tick.h"

static void *state_new(const void *settings)
{
    return schedules_new(settings);
}

static void state_free(void *state)
{
    schedules_free(state);
}

static void load(struct batch *batch, G_GNUC_UNUSED const struct table *table, const void *row)
{
    schedule_await(batch, ticker_new(schedules_of(batch), row), row);
}

static void forget(void *state, shard_set shards)
{
    schedules_forget(state, shards);
}

/* Also after a failed commit, which may have been the one that carried out a reload. */
static void start(struct batch *batch, G_GNUC_UNUSED unsigned shard)
{
    if (batch->serving == SHARDS_ALL)
        schedules_follow_file(batch);
}

static void configure(struct batch *batch, const void *settings)
{
    schedules_of(batch)->settings = settings;
    if (batch->serving == SHARDS_ALL)
        schedules_follow_file(batch);
}

const struct feature schedules_feature = {
    .tables = (const struct table *const[]){ &schedule_table, &tick_table, NULL },
    .messages = (const struct message_type *const[]){ NULL },
    .state_new = state_new,
    .state_free = state_free,
    .load = load,
    .forget = forget,
    .start = start,
    .configure = configure,
};
