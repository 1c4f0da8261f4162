#include "delivery/kafka_producer.h"

#include "base/json_read.h"
#include "base/log.h"
#include "base/text.h"
#include "delivery/kafka_properties.h"
#include "delivery/kafka_verdict.h"

#include <librdkafka/rdkafka.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <syslog.h>
#include <unistd.h>

enum {
    COMPLAINT_BYTES_MAX = 512
};

/* Its opener and its thread each hold a reference. */
struct kafka_producer {
    char *queue;
    char *topic;
    char *password; /* may be NULL */
    char **properties;
    int64_t timeout_ms;

    GAsyncQueue *parcels;
    GAsyncQueue *reports;
    int wake; /* the thread's signal: of parcels, of librdkafka's events, and of closing */
    int signal;
    atomic_bool is_closed;

    /* Since the last acknowledgement. */
    GMutex mutex;
    char *complaint; /* librdkafka's latest about a broker; may be NULL */
    bool are_all_down;

    /* The thread's own. */
    rd_kafka_t *handle; /* NULL if none could be made */
    char breakage[COMPLAINT_BYTES_MAX];
};

struct parcel {
    void *ticket;
    size_t task_bytes;
    char task[];
};

/* Of the whole process, as are the libraries whose exit handlers these threads should not meet. */
static struct {
    GMutex mutex;
    GCond shrunk;
    int count;
} living;

static void count_living(int change)
{
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&living.mutex);
    living.count += change;
    g_cond_broadcast(&living.shrunk);
}

void kafka_producers_await_end(int64_t wait_ms)
{
    int64_t end_us = g_get_monotonic_time() + wait_ms * 1000;
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&living.mutex);
    while (living.count > 0 && g_cond_wait_until(&living.shrunk, &living.mutex, end_us))
        continue;
}

/* librdkafka repeats what a broker says, and a broker may repeat what it was sent. */
static char *quote(const struct kafka_producer *producer, const char *words, struct arena *arena)
{
    g_autoptr(GString) text = g_string_new(words);
    if (producer->password)
        g_string_replace(text, producer->password, "[hidden]", 0);
    return text_repair(arena, bytes_of(text->str), COMPLAINT_BYTES_MAX);
}

/* Called on any of librdkafka's threads. */
static void on_log(const rd_kafka_t *handle, int level, const char *facility, const char *words)
{
    const struct kafka_producer *producer = rd_kafka_opaque(handle);
    SCOPED_ARENA(scratch);
    log_write(level <= LOG_WARNING ? LOG_LEVEL_WARNING : LOG_LEVEL_INFO, "the Kafka client reports",
              "queue", producer->queue, "facility", facility, "text",
              quote(producer, words, &scratch), NULL);
}

static void on_error(G_GNUC_UNUSED rd_kafka_t *handle, int code, const char *words, void *context)
{
    struct kafka_producer *producer = context;
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&producer->mutex);
    if (code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) {
        producer->are_all_down = true;
    } else {
        g_free(producer->complaint);
        producer->complaint = g_strdup(words);
    }
}

static void forget_errors(struct kafka_producer *producer)
{
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&producer->mutex);
    g_clear_pointer(&producer->complaint, g_free);
    producer->are_all_down = false;
}

struct verdict kafka_producer_explain_silence(struct kafka_producer *producer, struct arena *arena)
{
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&producer->mutex);
    const char *error = arena_printf(arena, "Kafka did not acknowledge the message within %s",
                                     duration_format(producer->timeout_ms).text);
    if (producer->complaint)
        error = arena_printf(arena, "%s: %s", error, quote(producer, producer->complaint, arena));
    return kafka_deferral(error, producer->are_all_down ? REACH_DOWN : REACH_SILENT);
}

/* If so, `breakage` says why. */
static bool is_broken(struct kafka_producer *producer)
{
    return !producer->handle ||
           rd_kafka_fatal_error(producer->handle, producer->breakage, sizeof producer->breakage);
}

static void post_report(struct kafka_producer *producer, void *ticket, rd_kafka_resp_err_t code,
                        size_t payload_bytes)
{
    struct kafka_report *report = g_new0(struct kafka_report, 1);
    struct arena *arena = &report->arena;
    report->ticket = ticket;
    report->is_producer_broken = code && is_broken(producer);
    if (report->is_producer_broken)
        report->verdict = kafka_deferral(arena_printf(arena, "the Kafka client has failed: %s",
                                                      quote(producer, producer->breakage, arena)),
                                         REACH_DOWN);
    else if (code == RD_KAFKA_RESP_ERR__MSG_TIMED_OUT)
        report->verdict = kafka_producer_explain_silence(producer, arena);
    else
        report->verdict = kafka_verdict(code, producer->topic, payload_bytes, arena);

    g_async_queue_push(producer->reports, report);
    eventfd_write(producer->signal, 1);
}

static void on_delivery(G_GNUC_UNUSED rd_kafka_t *handle, const rd_kafka_message_t *message,
                        void *producer)
{
    if (!message->err)
        forget_errors(producer);
    post_report(producer, message->_private, message->err, message->len);
}

static struct bytes string_in(const struct json *task, const char *name)
{
    const struct json *member = json_member(task, name);
    return member ? member->string : (struct bytes){ 0 };
}

static void produce(struct kafka_producer *producer, const struct parcel *parcel)
{
    SCOPED_ARENA(scratch);
    const struct json *task =
        json_parse_envelope(&scratch, (struct bytes){ parcel->task, parcel->task_bytes }, 1, NULL);
    if (!task) {
        /* Somebody has changed the payload by hand, in SQL. */
        post_report(producer, parcel->ticket, RD_KAFKA_RESP_ERR_INVALID_MSG, 0);
        return;
    }
    struct bytes key = string_in(task, "key");
    struct bytes payload = json_member(task, "payload")->raw;
    rd_kafka_resp_err_t code = RD_KAFKA_RESP_ERR__FATAL;
    if (producer->handle)
        code = rd_kafka_producev(
            producer->handle, RD_KAFKA_V_TOPIC(producer->topic),
            RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY), RD_KAFKA_V_KEY(key.data, key.length),
            RD_KAFKA_V_VALUE((void *)payload.data, payload.length),
            RD_KAFKA_V_HEADER("detent-queue", producer->queue, -1),
            RD_KAFKA_V_HEADER("detent-task-id", string_in(task, "id").data, -1),
            RD_KAFKA_V_HEADER("detent-delivery-id", string_in(task, "delivery_id").data, -1),
            RD_KAFKA_V_OPAQUE(parcel->ticket), RD_KAFKA_V_END);
    if (code)
        post_report(producer, parcel->ticket, code, payload.length);
}

static bool set_properties(struct kafka_producer *producer, rd_kafka_conf_t *options)
{
    for (char **pair = producer->properties; *pair; pair += 2)
        if (rd_kafka_conf_set(options, pair[0], pair[1], producer->breakage,
                              sizeof producer->breakage) != RD_KAFKA_CONF_OK)
            return false;
    return true;
}

static void make_handle(struct kafka_producer *producer)
{
    rd_kafka_conf_t *options = rd_kafka_conf_new();
    rd_kafka_conf_set_opaque(options, producer);
    rd_kafka_conf_set_log_cb(options, on_log);
    rd_kafka_conf_set_error_cb(options, on_error);
    rd_kafka_conf_set_dr_msg_cb(options, on_delivery);
    if (set_properties(producer, options))
        producer->handle =
            rd_kafka_new(RD_KAFKA_PRODUCER, options, producer->breakage, sizeof producer->breakage);
    if (!producer->handle) {
        rd_kafka_conf_destroy(options);
        return;
    }
    rd_kafka_queue_t *events = rd_kafka_queue_get_main(producer->handle);
    rd_kafka_queue_io_event_enable(events, producer->wake, &(eventfd_t){ 1 }, sizeof(eventfd_t));
    rd_kafka_queue_destroy(events);
}

static void serve_events(struct kafka_producer *producer)
{
    while (producer->handle && rd_kafka_poll(producer->handle, 0) > 0)
        continue;
}

static void clear_producer(void *data)
{
    struct kafka_producer *producer = data;
    g_free(producer->queue);
    g_free(producer->topic);
    g_free(producer->password);
    g_strfreev(producer->properties);
    g_async_queue_unref(producer->parcels);
    g_async_queue_unref(producer->reports);
    if (producer->wake >= 0)
        close(producer->wake);
    if (producer->signal >= 0)
        close(producer->signal);
    g_mutex_clear(&producer->mutex);
    g_free(producer->complaint);
}

static void leave(struct kafka_producer *producer)
{
    g_atomic_rc_box_release_full(producer, clear_producer);
    count_living(-1);
}

static void *run(void *context)
{
    struct kafka_producer *producer = context;
    make_handle(producer);
    while (!producer->is_closed) {
        g_autofree struct parcel *parcel = g_async_queue_try_pop(producer->parcels);
        serve_events(producer);
        if (parcel)
            produce(producer, parcel);
        else
            eventfd_read(producer->wake, &(eventfd_t){ 0 });
    }
    if (producer->handle) {
        rd_kafka_purge(producer->handle, RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
        serve_events(producer);
        rd_kafka_destroy(producer->handle);
    }
    leave(producer);
    return NULL;
}

static bool start_thread(struct kafka_producer *producer)
{
    count_living(1);
    g_autoptr(GThread) thread =
        g_thread_try_new("kafka", run, g_atomic_rc_box_acquire(producer), NULL);
    if (!thread)
        leave(producer);
    return thread != NULL;
}

struct kafka_producer *kafka_producer_open(const struct kafka_settings *settings)
{
    struct kafka_producer *producer = g_atomic_rc_box_new(struct kafka_producer);
    *producer = (struct kafka_producer){
        .queue = g_strdup(settings->queue),
        .topic = g_strdup(settings->topic),
        .password = g_strdup(settings->password),
        .properties = kafka_properties(settings),
        .timeout_ms = settings->timeout_ms,
        .parcels = g_async_queue_new_full(g_free),
        .reports = g_async_queue_new_full((GDestroyNotify)kafka_report_free),
        .wake = eventfd(0, EFD_CLOEXEC),
        .signal = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
    };
    g_mutex_init(&producer->mutex);
    if (producer->wake >= 0 && producer->signal >= 0 && start_thread(producer))
        return producer;

    g_atomic_rc_box_release_full(producer, clear_producer);
    return NULL;
}

void kafka_producer_close(struct kafka_producer *producer)
{
    producer->is_closed = true;
    eventfd_write(producer->wake, 1);
    g_atomic_rc_box_release_full(producer, clear_producer);
}

void kafka_producer_send(struct kafka_producer *producer, struct bytes task, void *ticket)
{
    struct parcel *parcel = g_malloc(sizeof *parcel + task.length);
    *parcel = (struct parcel){ ticket, task.length };
    memcpy(parcel->task, task.data, task.length);
    g_async_queue_push(producer->parcels, parcel);
    eventfd_write(producer->wake, 1);
}

int kafka_producer_signal(const struct kafka_producer *producer)
{
    return producer->signal;
}

struct kafka_report *kafka_producer_take_report(struct kafka_producer *producer)
{
    return g_async_queue_try_pop(producer->reports);
}

void kafka_report_free(struct kafka_report *report)
{
    arena_deinit(&report->arena);
    g_free(report);
}
