/*     pool ──orders──► launcher ──forks──► guardian ──forks──► program, and its group
 *       ▲                                     │
 *       └──────── the run's channel ──────────┘
 *
 * The pool starts no program, signals none and keeps no deadline: it could do none of that once it
 * is frozen or dead. It hands each run to a guardian, and waits for the report. */
#include "delivery/exec.h"

#include "base/container.h"
#include "base/error.h"
#include "base/list.h"
#include "delivery/exec_launcher.h"
#include "delivery/exec_verdict.h"

#include <errno.h>
#include <event2/event.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    LAUNCHES_PER_TURN_MAX = 32 /* so that a burst of runs delays no request for long */
};

static const char *const harmless_variables[] = {
    "PATH=", "HOME=", "USER=", "LOGNAME=", "TMPDIR=", "TZ=", "LANG=", "LANGUAGE=", "LC_",
};

struct exec_pool {
    struct event_base *loop;
    char **environment;
    struct exec_launcher launcher;
    struct event *writable; /* of the launcher's socket; pending while a process waits */
    struct link waiting;
    struct link launched;
};

struct exec_process {
    struct link link;
    struct exec_call call;
    int64_t timeout_us;
    exec_done *done;
    void *context;
    struct event *channel; /* NULL while it waits */
    int capture_file;      /* -1 unless it is launched, and captures */
    bool is_stopped;
};

static void process_free(struct exec_process *process)
{
    list_remove(&process->link);
    if (process->channel) {
        int channel = event_get_fd(process->channel);
        event_free(process->channel);
        close(channel);
    }
    if (process->capture_file >= 0)
        close(process->capture_file);
    g_free(process);
}

static void finish(struct exec_process *process, const struct exec_report *report)
{
    SCOPED_ARENA(arena);
    struct verdict verdict = exec_verdict(report, process->call.command[0], &arena);
    process->done(&verdict, process->context);
    process_free(process);
}

static bool read_capture(const struct exec_process *process, size_t length)
{
    GString *text = g_string_set_size(process->call.capture.text, length);
    return pread(process->capture_file, text->str, length, 0) == (ssize_t)length;
}

static void on_report(evutil_socket_t channel, G_GNUC_UNUSED short events, void *process)
{
    struct exec_report report;
    ssize_t count = recv(channel, &report, sizeof report, MSG_DONTWAIT);

    /* A guardian that left with a packet of ours unread causes this, ahead of its report. */
    if (count < 0 && (errno == ECONNRESET || errno == EAGAIN))
        return;
    if (count != sizeof report)
        report = (struct exec_report){ EXEC_UNGUARDED };
    if (report.captured_bytes > 0 && !read_capture(process, report.captured_bytes))
        report.ending = EXEC_CAPTURE_LOST;
    finish(process, &report);
}

static bool add_word(struct exec_order *order, const char *word)
{
    size_t word_bytes = strlen(word) + 1;
    if (word_bytes > sizeof order->words - order->words_bytes)
        return false;
    memcpy(order->words + order->words_bytes, word, word_bytes);
    order->words_bytes += word_bytes;
    return true;
}

static bool add_words(struct exec_order *order, const struct exec_call *call)
{
    bool fits = add_word(order, call->folder ? call->folder : "");
    for (const char *const *word = call->command; fits && *word; word++)
        fits = add_word(order, *word);
    return fits;
}

/* The input is a file in memory. Unlike a pipe, that takes all of it at once, read or not. */
static int send_with_input(const struct exec_pool *pool, struct exec_order *order,
                           struct exec_process *process)
{
    struct bytes input = process->call.input;
    order->input = memfd_create("input", MFD_CLOEXEC);
    if (order->input < 0)
        return errno;

    ssize_t count = pwrite(order->input, input.data, input.length, 0);
    int error_number = count < 0 ? errno : ENOSPC;
    if (count == (ssize_t)input.length)
        error_number = exec_launcher_send(&pool->launcher, order);
    if (error_number == 0 && process->call.capture.text)
        process->capture_file = order->input;
    else
        close(order->input);
    return error_number;
}

/* 0, or an errno as from exec_launcher_send. */
static int launch(struct exec_pool *pool, struct exec_process *process)
{
    const struct exec_call *call = &process->call;
    struct exec_order order = {
        .timeout_us = process->timeout_us,
        .lease_ends_us = call->lease_ends_us,
        .capture_bytes_max = call->capture.text ? call->capture.bytes_max : 0,
    };
    if (!add_words(&order, call))
        return E2BIG;

    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return errno;
    order.channel = ends[1];
    int error_number = send_with_input(pool, &order, process);
    close(ends[1]);
    if (error_number != 0) {
        close(ends[0]);
        return error_number;
    }
    process->channel = event_new(pool->loop, ends[0], EV_READ | EV_PERSIST, on_report, process);
    event_add(process->channel, NULL);
    list_remove(&process->link);
    list_append(&pool->launched, &process->link);
    return 0;
}

static void on_writable(evutil_socket_t socket, short events, void *context);

static void watch_launcher(struct exec_pool *pool)
{
    pool->writable =
        event_new(pool->loop, pool->launcher.socket, EV_WRITE | EV_PERSIST, on_writable, pool);
}

/* EAGAIN once there is a new launcher. The dead one's guardians carry on without it. */
static int replace_launcher(struct exec_pool *pool)
{
    struct exec_launcher dead = pool->launcher;
    if (!exec_launcher_open(&pool->launcher, pool->environment))
        return errno == EAGAIN ? ENOMEM : errno;

    event_free(pool->writable);
    exec_launcher_close(&dead);
    watch_launcher(pool);
    event_add(pool->writable, NULL);
    return EAGAIN;
}

/* False if the process must wait on. */
static bool launch_or_finish(struct exec_pool *pool, struct exec_process *process)
{
    if (process->is_stopped) {
        finish(process, &(struct exec_report){ EXEC_STOPPED });
        return true;
    }
    int error_number = launch(pool, process);
    if (error_number == EPIPE)
        error_number = replace_launcher(pool);
    if (error_number != 0 && error_number != EAGAIN)
        finish(process, &(struct exec_report){ EXEC_NOT_STARTED, error_number });
    return error_number != EAGAIN;
}

static void on_writable(G_GNUC_UNUSED evutil_socket_t socket, G_GNUC_UNUSED short events,
                        void *context)
{
    struct exec_pool *pool = context;
    for (int i = 0; i < LAUNCHES_PER_TURN_MAX && !list_is_empty(&pool->waiting); i++)
        if (!launch_or_finish(pool, CONTAINER_OF(pool->waiting.next, struct exec_process, link)))
            return;
    if (list_is_empty(&pool->waiting))
        event_del(pool->writable);
}

struct exec_process *exec_start(struct exec_pool *pool, const struct exec_call *call,
                                exec_done *done, void *context)
{
    g_assert(call->command[0] && call->timeout_ms >= 0);

    struct exec_process *process = g_new(struct exec_process, 1);
    *process = (struct exec_process){
        .call = *call,
        .timeout_us = g_get_monotonic_time() + call->timeout_ms * G_TIME_SPAN_MILLISECOND,
        .done = done,
        .context = context,
        .capture_file = -1,
    };
    if (call->lease_ends_us == 0)
        process->call.lease_ends_us = INT64_MAX;
    list_append(&pool->waiting, &process->link);
    event_add(pool->writable, NULL);
    return process;
}

void exec_stop(struct exec_process *process, int64_t grace_ms)
{
    int64_t kill_us = g_get_monotonic_time() + grace_ms * G_TIME_SPAN_MILLISECOND;
    exec_extend(process, MIN(process->call.lease_ends_us, kill_us));
    process->is_stopped = true;
    if (process->channel)
        shutdown(event_get_fd(process->channel), SHUT_WR);
}

void exec_extend(struct exec_process *process, int64_t lease_ends_us)
{
    process->call.lease_ends_us = lease_ends_us;
    if (process->channel)
        send(event_get_fd(process->channel), &lease_ends_us, sizeof lease_ends_us,
             MSG_DONTWAIT | MSG_NOSIGNAL);
}

bool exec_can_find(const char *program, const char *folder)
{
    bool is_from_folder = folder && strchr(program, '/') && !g_path_is_absolute(program);
    g_autofree char *path = g_build_filename(is_from_folder ? folder : "", program, NULL);
    g_autofree char *found = g_find_program_in_path(path);
    return found != NULL;
}

struct exec_pool *exec_pool_new_with_environment(struct event_base *loop, char **environment,
                                                 GError **error)
{
    struct exec_launcher launcher;
    if (!exec_launcher_open(&launcher, environment)) {
        error_set(error, "cannot start the process that launches programs: %s", g_strerror(errno));
        return NULL;
    }
    struct exec_pool *pool = g_new(struct exec_pool, 1);
    *pool = (struct exec_pool){ loop, g_strdupv(environment), launcher };
    list_init(&pool->waiting);
    list_init(&pool->launched);
    watch_launcher(pool);
    return pool;
}

static bool is_harmless(const char *variable)
{
    for (size_t i = 0; i < G_N_ELEMENTS(harmless_variables); i++)
        if (g_str_has_prefix(variable, harmless_variables[i]))
            return true;
    return false;
}

struct exec_pool *exec_pool_new(struct event_base *loop, GError **error)
{
    g_autoptr(GStrvBuilder) chosen = g_strv_builder_new();
    for (char **variable = environ; *variable; variable++)
        if (is_harmless(*variable))
            g_strv_builder_add(chosen, *variable);

    g_auto(GStrv) environment = g_strv_builder_end(chosen);
    return exec_pool_new_with_environment(loop, environment, error);
}

void exec_pool_free(struct exec_pool *pool)
{
    list_append_all(&pool->launched, &pool->waiting);
    for (struct link *link; (link = list_pop(&pool->launched));)
        process_free(CONTAINER_OF(link, struct exec_process, link));
    event_free(pool->writable);
    exec_launcher_close(&pool->launcher);
    g_strfreev(pool->environment);
    g_free(pool);
}
