#include "server/workers.h"

#include "base/container.h"
#include "server/mailbox.h"

#include <glib.h>

enum {
    BUNDLE_JOBS_MAX = 32
};

struct bundle {
    struct job job;
    struct job *jobs[BUNDLE_JOBS_MAX];
    size_t count;
};

struct workers {
    GThreadPool *pool;
    struct mailbox *done;
    struct bundle *bundle; /* that is being filled, or NULL */
    struct event *turn_end;
};

static void work(void *data, void *context)
{
    struct job *job = data;
    job->work(job->context);
    mailbox_post(((struct workers *)context)->done, &job->link);
}

static void finish(struct link *item, G_GNUC_UNUSED void *context)
{
    struct job *job = CONTAINER_OF(item, struct job, link);
    job->finish(job->context);
}

static void work_bundle(void *context)
{
    const struct bundle *bundle = context;
    for (size_t i = 0; i < bundle->count; i++)
        bundle->jobs[i]->work(bundle->jobs[i]->context);
}

static void finish_bundle(void *context)
{
    g_autofree struct bundle *bundle = context;
    for (size_t i = 0; i < bundle->count; i++)
        bundle->jobs[i]->finish(bundle->jobs[i]->context);
}

static void send_bundle(struct workers *workers)
{
    struct bundle *bundle = g_steal_pointer(&workers->bundle);
    if (bundle) {
        bundle->job =
            (struct job){ .work = work_bundle, .finish = finish_bundle, .context = bundle };
        workers_run(workers, &bundle->job);
    }
}

static void on_turn_end(G_GNUC_UNUSED evutil_socket_t none, G_GNUC_UNUSED short events,
                        void *workers)
{
    send_bundle(workers);
}

struct workers *workers_new(struct event_base *loop, int thread_count)
{
    struct workers *workers = g_new0(struct workers, 1);
    workers->turn_end = event_new(loop, -1, 0, on_turn_end, workers);
    workers->done = mailbox_new(loop, finish, NULL);
    workers->pool = g_thread_pool_new(work, workers, thread_count, true, NULL);
    return workers;
}

void workers_free(struct workers *workers)
{
    send_bundle(workers);
    event_free(workers->turn_end);
    g_thread_pool_free(workers->pool, false, true);
    mailbox_free(workers->done);
    g_free(workers);
}

void workers_run(struct workers *workers, struct job *job)
{
    g_thread_pool_push(workers->pool, job, NULL);
}

void workers_run_brief(struct workers *workers, struct job *job)
{
    if (!workers->bundle) {
        workers->bundle = g_new0(struct bundle, 1);
        event_active(workers->turn_end, 0, 0);
    }
    workers->bundle->jobs[workers->bundle->count++] = job;
    if (workers->bundle->count == BUNDLE_JOBS_MAX)
        send_bundle(workers);
}
