#include "cli/work_line.h"

#include "server/workers.h"

enum {
    /* Short, since a restarted server waits only a few seconds for the holders of its leases. */
    PAUSE_MS_MIN = 100,
    PAUSE_MS_MAX = 500,

    ANSWER_DEPTH = 3, /* down to the members of a leased task */
};

struct work_line {
    struct client *client;
    struct workers *thread;
    struct event *delay;
    struct job job;
    atomic_bool is_abandoned;
    bool is_down;

    /* The thread's while the job runs. */
    struct work_post post;
    struct work_reply reply;
    GError *error;
};

static void ask(void *context)
{
    struct work_line *line = context;
    line->reply = (struct work_reply){ .sent_us = g_get_monotonic_time() };
    if (line->is_abandoned)
        return;

    struct client_request request = {
        .method = "POST",
        .path = line->post.path,
        .body = line->post.body,
        .is_repeatable = true,
        .wait_ms = line->post.wait_ms,
        .tree_depth = ANSWER_DEPTH,
        .is_abandoned = &line->is_abandoned,
    };
    line->reply.answer = client_ask(line->client, &request, &line->error);
    line->reply.failure = client_last_failure(line->client);
}

static void finish(void *context)
{
    struct work_line *line = context;
    g_autoptr(GError) error = g_steal_pointer(&line->error);
    struct work_reply reply = line->reply;
    if (line->is_abandoned && !reply.answer) {
        reply.error = "the request was abandoned";
        reply.failure = (struct client_failure){ .code = "", .is_transient = true };
    } else {
        reply.error = error ? error->message : NULL;
        line->is_down = reply.failure.is_transient;
    }
    line->post.done(&reply, line->post.context);
}

static void end_delay(G_GNUC_UNUSED evutil_socket_t none, G_GNUC_UNUSED short events, void *context)
{
    struct work_line *line = context;
    workers_run(line->thread, &line->job);
}

void work_line_post(struct work_line *line, const struct work_post *post)
{
    line->post = *post;
    line->is_abandoned = false;

    /* Jitter keeps the workers that a restart cut off from all coming back at once. */
    int64_t delay_ms =
        line->is_down ? g_random_int_range(PAUSE_MS_MIN, PAUSE_MS_MAX) : post->delay_ms;
    struct timeval delay = duration_to_timeval(delay_ms);
    evtimer_add(line->delay, &delay);
}

void work_line_abandon(struct work_line *line)
{
    line->is_abandoned = true;
    if (evtimer_pending(line->delay, NULL))
        evtimer_add(line->delay, &(struct timeval){ 0 });
}

bool work_line_is_down(const struct work_line *line)
{
    return line->is_down;
}

struct work_line *work_line_open(struct event_base *loop, const struct client_options *options,
                                 GError **error)
{
    struct client *client = client_open(options, error);
    if (!client)
        return NULL;

    struct work_line *line = g_new(struct work_line, 1);
    *line = (struct work_line){
        .client = client,
        .thread = workers_new(loop, 1),
        .delay = evtimer_new(loop, end_delay, line),
        .job = { .work = ask, .finish = finish, .context = line },
    };
    return line;
}

void work_line_close(struct work_line *line)
{
    event_free(line->delay);
    workers_free(line->thread);
    client_close(line->client);
    g_free(line);
}
