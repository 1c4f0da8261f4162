/* While a channel keeps up, each digest is a notification of its own. When it does not, digests
 * stay here and not in its queue, and go out as one when it can take a call again. */
#include "notify/review.h"

#include "base/container.h"
#include "notify/feature.h"
#include "notify/gather.h"
#include "notify/settle.h"
#include "tasks/queue.h"

enum {
    /* Digests are merged once they have been held back this long, or are this late for any cause,
     * such as a slow receiver or the server's own downtime. */
    MERGE_HELD_MS = 2 * SECOND_MS,
    MERGE_LATE_MS = 30 * SECOND_MS,

    /* A channel that fails may only dislike the notifications that it has, so it is given another
     * now and then. The pauses grow so that a day's outage makes about eight. */
    TRIAL_PAUSE_MS = 5 * SECOND_MS,
    TRIAL_PAUSE_GROWTH = 3,

    /* One that fails at many, and takes others, gets at most one more a minute. */
    CROWD_COUNT = 64,
    CROWD_PAUSE_MS = MINUTE_MS,

    /* One call in so many of a rate limit is kept for urgent alerts. */
    RATE_RESERVE_DIVISOR = 10,
};

/* What a stream has under way. */
struct traffic {
    int64_t count;
    int64_t untried_count;

    /* Of those that were made since the channel last took one. */
    bool has_failure;
    int64_t oldest_ms;
    int64_t newest_ms;
};

struct review {
    struct command command;
    struct batch *batch;
    struct outlet *outlet;
    const struct queue_settings *settings;
    GArray *live; /* of struct dispatched */

    /* What is left when the notifications that want a call now have had theirs. */
    int64_t slots;
    int64_t starts;
};

static bool wants_call(const struct batch *batch, struct dispatched dispatched)
{
    const struct task *task = dispatched.task;
    return !task || (dispatched.is_between_attempts && task->due_ms <= batch->now_ms);
}

static void measure_room(struct review *review)
{
    struct batch *batch = review->batch;
    const struct rate_limit *rate = &review->settings->rate;
    struct queue *queue = queue_find(tasks_of(batch), review->outlet->queue);
    review->slots = review->settings->concurrency - (queue ? queue->lineup.running_count : 0);
    review->starts = rate_allowance(queue ? &queue->starts : &(struct rate_log){ 0 }, rate,
                                    batch_steady_ms(batch));

    for (guint i = 0; i < review->live->len; i++) {
        bool is_waiting = wants_call(batch, g_array_index(review->live, struct dispatched, i));
        review->slots -= is_waiting;
        review->starts -= is_waiting;
    }
}

static struct traffic measure_traffic(const struct review *review, const struct stream *stream)
{
    struct traffic traffic = { .oldest_ms = INT64_MAX };
    for (guint i = 0; i < review->live->len; i++) {
        struct dispatched each = g_array_index(review->live, struct dispatched, i);
        if (!course_equal(&each.notification->course, &stream->course))
            continue;

        int64_t created_ms = MIN(each.notification->created_ms, review->batch->now_ms);
        traffic.count++;
        traffic.untried_count += !each.task || each.task->attempt == 0;
        traffic.newest_ms = MAX(traffic.newest_ms, created_ms);
        if (created_ms >= review->outlet->delivered_ms) {
            traffic.has_failure |= each.task && each.task->last_attempt != 0;
            traffic.oldest_ms = MIN(traffic.oldest_ms, created_ms);
        }
    }
    return traffic;
}

/* When a stream whose notifications are failing may make another; 0 if they are not. */
static int64_t next_trial_ms(struct traffic traffic)
{
    int64_t pause_ms = traffic.count >= CROWD_COUNT ? CROWD_PAUSE_MS : 0;
    if (traffic.has_failure)
        pause_ms = MAX(pause_ms, TRIAL_PAUSE_MS +
                                     TRIAL_PAUSE_GROWTH * (traffic.newest_ms - traffic.oldest_ms));
    return pause_ms > 0 ? traffic.newest_ms + pause_ms : 0;
}

static int64_t starts_for(const struct review *review, const struct stream *stream)
{
    int64_t reserve = review->settings->rate.max / RATE_RESERVE_DIVISOR;
    return review->starts - (stream->course.is_urgent ? 0 : reserve);
}

static void await_rate(const struct review *review)
{
    struct batch *batch = review->batch;
    const struct queue *queue = queue_find(tasks_of(batch), review->outlet->queue);
    if (queue && queue->starts.count > 0)
        review_at(batch, review->outlet,
                  rate_next_ms(&queue->starts, &review->settings->rate) + batch->wheel.stepped_ms);
}

/* One notification may be made though no call can start: an urgent one, to be first in the queue,
 * and one that is to find its way to a fallback. */
static bool may_go_ahead(const struct review *review, const struct stream *stream,
                         struct traffic traffic)
{
    const struct channel *channel = notify_channel(review->batch, review->outlet->channel);
    bool may_fall_back =
        channel->fallback.channel && settle_is_blocked(review->batch, review->outlet);
    return traffic.untried_count == 0 && stream->course.kind != KIND_RESOLVED &&
           (stream->course.is_urgent || may_fall_back);
}

/* How many notifications the stream may begin now. */
static int64_t find_room(const struct review *review, struct stream *stream, bool *is_held)
{
    struct traffic traffic = measure_traffic(review, stream);
    int64_t trial_ms = next_trial_ms(traffic);
    if (trial_ms > review->batch->now_ms) {
        review_at(review->batch, review->outlet, trial_ms);
        *is_held = true;
        return 0;
    }
    int64_t starts = starts_for(review, stream);
    if (starts <= 0)
        await_rate(review);

    *is_held = starts <= 0 || settle_is_blocked(review->batch, review->outlet);
    int64_t room = *is_held ? 0 : MIN(review->slots, starts);
    room = MAX(room, may_go_ahead(review, stream, traffic));
    return trial_ms != 0 ? MIN(room, 1) : room;
}

static bool is_behind(const struct review *review, const struct stream *stream)
{
    int64_t now_ms = review->batch->now_ms;
    return stream->due_count > starts_for(review, stream) ||
           (stream->held_ms != 0 && now_ms - stream->held_ms >= MERGE_HELD_MS) ||
           now_ms - stream_first_due(stream)->due_ms >= MERGE_LATE_MS;
}

static void serve_stream(struct review *review, struct stream *stream)
{
    bool is_held = false;
    int64_t room = find_room(review, stream, &is_held);
    for (; room > 0 && stream->due_count > 0 && !stream->draft; room--) {
        bool merges = !stream->course.is_apart && (is_held || is_behind(review, stream));
        gather_begin(review->batch, stream, merges ? stream->due_count : 1);
        stream->held_ms = 0;
        review->slots--;
        review->starts--;
    }
    if (is_held && stream->due_count > 0 && stream->held_ms == 0)
        stream->held_ms = review->batch->now_ms;
}

static void settle_all(struct review *review)
{
    GArray *numbers = review->outlet->notifications;
    guint kept_count = 0;
    for (guint i = 0; i < numbers->len; i++) {
        int64_t number = g_array_index(numbers, int64_t, i);
        struct dispatched dispatched = settle_get(review->batch, number);
        if (settle(review->batch, review->outlet, dispatched)) {
            g_array_index(numbers, int64_t, kept_count++) = number;
            g_array_append_val(review->live, dispatched);
        }
    }
    g_array_set_size(numbers, kept_count);
}

static void fetch_review(struct batch *batch, void *command)
{
    const GArray *numbers = ((struct review *)command)->outlet->notifications;
    for (guint i = 0; i < numbers->len; i++)
        settle_get(batch, g_array_index(numbers, int64_t, i));
}

static void apply_review(struct batch *batch, void *command)
{
    struct review *review = command;
    struct outlet *outlet = review->outlet;
    g_autoptr(GArray) live = g_array_new(false, false, sizeof(struct dispatched));
    review->batch = batch;
    review->live = live;
    review->settings = task_settings_queue(tasks_of(batch)->settings, outlet->queue);
    outlet->is_review_near = false;
    timer_cancel(&outlet->timer);

    settle_all(review);
    if (!notify_channel(batch, outlet->channel) || batch->is_draining)
        return;

    measure_room(review);
    for (guint i = 0; i < outlet->streams->len; i++) {
        struct stream *stream = outlet->streams->pdata[i];
        if (stream->draft)
            gather_step(batch, stream);
        else if (stream->due_count > 0)
            serve_stream(review, stream);
    }
}

/* A review changes the queue, and so must not share the round in which that is dispatched. */
static void follow_with_review(struct batch *batch, void *command)
{
    static const struct command_type review_command = { fetch_review, apply_review };
    struct outlet *outlet = ((struct review *)command)->outlet;
    struct review *review = batch_follow(batch, &review_command, outlet->shard, sizeof *review);
    review->outlet = outlet;
}

/* Not before its shard is loaded whole, with all entries and silences. Then `start` asks again. */
void review_soon(struct batch *batch, struct outlet *outlet)
{
    static const struct command_type prelude = { .apply = follow_with_review };
    if (outlet->is_review_near || !shards_contain(batch->serving, outlet->shard))
        return;

    outlet->is_review_near = true;
    struct review *review = batch_follow_last(batch, &prelude, outlet->shard, sizeof *review);
    review->outlet = outlet;
}

static void end_wait(struct batch *batch, struct timer *timer)
{
    review_soon(batch, CONTAINER_OF(timer, struct outlet, timer));
}

void review_at(struct batch *batch, struct outlet *outlet, int64_t time_ms)
{
    static const struct timer_type timer_type = { .expire = end_wait, .ends_span = true };
    if (!timer_is_set(&outlet->timer) || time_ms < outlet->timer.due_ms)
        wheel_set(&batch->wheel, &outlet->timer, &timer_type, time_ms);
}

void review_for_queue(struct batch *batch, const char *queue)
{
    struct outlet *outlet = g_hash_table_lookup(notify_of(batch)->outlets, queue + 1);
    if (outlet)
        review_soon(batch, outlet);
}
