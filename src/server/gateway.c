#include "server/gateway.h"

#include "base/container.h"
#include "server/mailbox.h"

struct gateway {
    struct engine *engine;
    struct engine_thread *thread;
    run_starter *start_run;
    void *context;

    struct link gathered; /* requests of this turn of the loop */
    struct event *hand_over;
    struct mailbox *answers;
    struct mailbox *runs;
};

static void receive_answer(struct link *item, G_GNUC_UNUSED void *context)
{
    struct request *request = CONTAINER_OF(item, struct request, link);
    request->on_answer(request);
}

static void receive_run(struct link *item, void *context)
{
    const struct gateway *gateway = context;
    gateway->start_run(CONTAINER_OF(item, struct run, link), gateway->context);
}

static void post_release(struct release *release, void *context)
{
    const struct gateway *gateway = context;
    mailbox_post(gateway->answers, &release->requests);
    mailbox_post(gateway->runs, &release->runs);
}

static void hand_over(G_GNUC_UNUSED evutil_socket_t descriptor, G_GNUC_UNUSED short events,
                      void *context)
{
    struct gateway *gateway = context;
    engine_thread_submit(gateway->thread, &gateway->gathered);
}

struct gateway *gateway_new(struct event_base *loop, struct engine *engine, run_starter *start_run,
                            void *context)
{
    struct gateway *gateway = g_new(struct gateway, 1);
    *gateway = (struct gateway){
        .engine = engine,
        .start_run = start_run,
        .context = context,
        .hand_over = event_new(loop, -1, 0, hand_over, gateway),
        .answers = mailbox_new(loop, receive_answer, NULL),
        .runs = mailbox_new(loop, receive_run, gateway),
    };
    list_init(&gateway->gathered);
    gateway->thread = engine_thread_start(engine, post_release, gateway);
    return gateway;
}

void gateway_free(struct gateway *gateway)
{
    engine_thread_submit(gateway->thread, &gateway->gathered);
    engine_thread_stop(gateway->thread);

    struct release release;
    list_init(&release.requests);
    list_init(&release.runs);
    engine_free(gateway->engine, &release);
    post_release(&release, gateway);

    mailbox_free(gateway->runs);
    mailbox_free(gateway->answers);
    event_free(gateway->hand_over);
    g_free(gateway);
}

/* All that one turn of the loop has read goes over together. Waking the engine for the first
 * request would spend a whole sync on that one alone. */
void gateway_submit(struct gateway *gateway, struct request *request)
{
    if (list_is_empty(&gateway->gathered))
        event_active(gateway->hand_over, 0, 0);
    list_append(&gateway->gathered, &request->link);
}

struct engine_thread *gateway_thread(const struct gateway *gateway)
{
    return gateway->thread;
}
