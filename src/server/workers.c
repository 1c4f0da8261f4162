#include "server/workers.h"

#include "base/container.h"
#include "server/mailbox.h"

#include <glib.h>

struct workers {
    GThreadPool *pool;
    struct mailbox *done;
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

struct workers *workers_new(struct event_base *loop, int thread_count)
{
    struct workers *workers = g_new(struct workers, 1);
    workers->done = mailbox_new(loop, finish, NULL);
    workers->pool = g_thread_pool_new(work, workers, thread_count, true, NULL);
    return workers;
}

void workers_free(struct workers *workers)
{
    g_thread_pool_free(workers->pool, false, true);
    mailbox_free(workers->done);
    g_free(workers);
}

void workers_run(struct workers *workers, struct job *job)
{
    g_thread_pool_push(workers->pool, job, NULL);
}
