/* The guardian is a subreaper, so what the program's processes leave behind become its children.
 * It signals the group only while it has a child in it that is not yet reaped. That child keeps the
 * group's id taken, so no signal can reach a stranger. */
#include "delivery/exec_guardian.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define NEVER_US INT64_MAX

enum {
    READ_BYTES = 64 * KIB,
    PIPE_BYTES_MAX = MIB, /* to which a program can grow its output's pipe */
};

enum watched {
    WATCHED_CHANNEL,
    WATCHED_CHILDREN,
    WATCHED_OUTPUT,
    WATCHED_CAPTURE,
    WATCHED_COUNT,
};

struct guardian {
    struct exec_order *order;
    struct pollfd watched[WATCHED_COUNT];
    pid_t leader;     /* the program, whose id is also its group's */
    bool has_ending;  /* the report says why the run ends, and the group has been told to */
    bool has_killed;  /* so that there is nothing left but to wait */
    int64_t grace_us; /* when it ends */
    struct capture capture;
    struct exec_report report;
};

static char **split_words(char *first, const char *end)
{
    size_t count = 0;
    char **words = g_new0(char *, (size_t)(end - first) + 1);
    for (char *word = first; word < end; word += strlen(word) + 1)
        words[count++] = word;
    return words;
}

/* Undoes what a server does to itself, and what would outlast an exec. */
static void restore_defaults(void)
{
    for (int number = 1; number < NSIG; number++)
        (void)signal(number, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);

    /* A program that uses select() breaks on descriptors past this. */
    struct rlimit limit = { 0 };
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = MIN(limit.rlim_cur, FD_SETSIZE);
    setrlimit(RLIMIT_NOFILE, &limit);
}

static _Noreturn void become_program(struct exec_order *order, int output, int capture, int failure)
{
    /* As a session's leader it cannot leave its group, and is out of the terminal's reach. */
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(order->input, STDIN_FILENO);
    dup2(order->capture_bytes_max > 0 ? capture : output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    restore_defaults();

    char *folder = order->words;
    char *program = folder + strlen(folder) + 1;
    if (*folder == '\0' || chdir(folder) == 0)
        execvp(program, split_words(program, order->words + order->words_bytes));
    int error_number = errno;
    _exit(write(failure, &error_number, sizeof error_number) < 0 ? EXIT_FAILURE : EXIT_SUCCESS);
}

/* 0 once the program runs in its group, or else an errno. What a failure leaves open is closed by
 * the guardian's exit. */
static int start_program(struct guardian *guardian)
{
    sigset_t child_signal;
    sigemptyset(&child_signal);
    sigaddset(&child_signal, SIGCHLD);
    int children = signalfd(-1, &child_signal, SFD_CLOEXEC);
    int output[2];
    int capture[2];
    int failure[2];
    if (children < 0 || pipe2(output, O_CLOEXEC) != 0 || pipe2(capture, O_CLOEXEC) != 0 ||
        pipe2(failure, O_CLOEXEC) != 0 || prctl(PR_SET_CHILD_SUBREAPER, 1) != 0 ||
        (guardian->leader = fork()) < 0)
        return errno;
    if (guardian->leader == 0)
        become_program(guardian->order, output[1], capture[1], failure[1]);

    close(output[1]);
    close(capture[1]);
    close(failure[1]);
    fcntl(output[0], F_SETFL, O_NONBLOCK);
    fcntl(capture[0], F_SETFL, O_NONBLOCK);
    guardian->watched[WATCHED_CHANNEL] = (struct pollfd){ guardian->order->channel, POLLIN };
    guardian->watched[WATCHED_CHILDREN] = (struct pollfd){ children, POLLIN };
    guardian->watched[WATCHED_OUTPUT] = (struct pollfd){ output[0], POLLIN };
    guardian->watched[WATCHED_CAPTURE] = (struct pollfd){ capture[0], POLLIN };

    /* An exec that succeeds closes the pipe. */
    int error_number = 0;
    return read(failure[0], &error_number, sizeof error_number) > 0 ? error_number : 0;
}

static bool has_group(const struct guardian *guardian)
{
    siginfo_t child;
    return waitid(P_PGID, (id_t)guardian->leader, &child, WEXITED | WNOHANG | WNOWAIT) == 0;
}

static void signal_group(const struct guardian *guardian, int number)
{
    g_assert(guardian->leader > 1);
    if (has_group(guardian))
        killpg(guardian->leader, number);
}

/* The first cause counts: a program that exits with 0 on TERM has not done its work. */
static bool note_ending(struct guardian *guardian, enum exec_ending ending, int code)
{
    if (guardian->has_ending)
        return false;

    guardian->has_ending = true;
    guardian->report.ending = ending;
    guardian->report.code = code;
    return true;
}

static void end_run(struct guardian *guardian, enum exec_ending ending, int code)
{
    if (!note_ending(guardian, ending, code))
        return;

    guardian->grace_us = g_get_monotonic_time() + EXEC_KILL_GRACE_MS * G_TIME_SPAN_MILLISECOND;
    signal_group(guardian, SIGTERM);
    signal_group(guardian, SIGCONT); /* or a stopped process would not see it */
}

static void reap_children(struct guardian *guardian)
{
    struct signalfd_siginfo notice;
    if (read(guardian->watched[WATCHED_CHILDREN].fd, &notice, sizeof notice) < 0)
        return;

    int status = 0;
    for (pid_t child; (child = waitpid(-1, &status, WNOHANG)) > 0;) {
        if (child == guardian->leader && WIFEXITED(status))
            end_run(guardian, EXEC_EXITED, WEXITSTATUS(status));
        else if (child == guardian->leader)
            end_run(guardian, EXEC_SIGNALLED, WTERMSIG(status));
    }
}

/* False if there is nothing to read for now. */
static bool read_output(struct guardian *guardian, enum watched pipe)
{
    struct pollfd *output = &guardian->watched[pipe];
    char data[READ_BYTES];
    ssize_t count = read(output->fd, data, sizeof data);
    if (count > 0 && pipe == WATCHED_CAPTURE)
        capture_add(&guardian->capture, (struct bytes){ data, (size_t)count });
    else if (count > 0)
        exec_output_add(&guardian->report.output, (struct bytes){ data, (size_t)count });
    if (count == 0)
        output->fd = -1;
    return count > 0;
}

static void read_channel(struct guardian *guardian)
{
    struct pollfd *channel = &guardian->watched[WATCHED_CHANNEL];
    int64_t *lease_ends_us = &guardian->order->lease_ends_us;
    if (channel->revents & (POLLHUP | POLLERR)) {
        channel->fd = -1;
        *lease_ends_us = 0;
    } else if (recv(channel->fd, lease_ends_us, sizeof *lease_ends_us, 0) == 0) {
        channel->events = 0; /* a hang-up is reported all the same */
        end_run(guardian, EXEC_STOPPED, 0);
    }
}

static int64_t next_deadline_us(const struct guardian *guardian)
{
    const struct exec_order *order = guardian->order;
    if (guardian->has_killed)
        return NEVER_US;
    return MIN(order->lease_ends_us, guardian->has_ending ? guardian->grace_us : order->timeout_us);
}

static void meet_deadline(struct guardian *guardian, int64_t now_us)
{
    if (!guardian->has_ending && now_us < guardian->order->lease_ends_us) {
        end_run(guardian, EXEC_TIMED_OUT, 0);
        return;
    }
    /* No TERM comes first, which could only begin a clean-up that the KILL cuts in half. */
    note_ending(guardian, EXEC_LEASE_ENDED, 0);
    signal_group(guardian, SIGKILL);
    guardian->has_killed = true;
}

static void take_turn(struct guardian *guardian)
{
    int64_t wait_us = MAX(next_deadline_us(guardian) - g_get_monotonic_time(), 0);
    struct timespec wait = { wait_us / G_USEC_PER_SEC, wait_us % G_USEC_PER_SEC * 1000 };
    if (ppoll(guardian->watched, WATCHED_COUNT, &wait, NULL) < 0)
        return;

    if (guardian->watched[WATCHED_OUTPUT].revents)
        read_output(guardian, WATCHED_OUTPUT);
    if (guardian->watched[WATCHED_CAPTURE].revents)
        read_output(guardian, WATCHED_CAPTURE);
    if (guardian->watched[WATCHED_CHILDREN].revents)
        reap_children(guardian);
    if (guardian->watched[WATCHED_CHANNEL].revents)
        read_channel(guardian);

    int64_t now_us = g_get_monotonic_time();
    if (now_us >= next_deadline_us(guardian))
        meet_deadline(guardian, now_us);
}

/* Not to its end: a process that has left the group may hold the pipe, and write for ever. */
static void drain_output(struct guardian *guardian, enum watched pipe)
{
    for (int i = 0; i < PIPE_BYTES_MAX / READ_BYTES; i++)
        if (!read_output(guardian, pipe))
            return;
}

static void hand_over_capture(struct guardian *guardian)
{
    const GString *text = guardian->capture.text;
    guardian->report.captured_bytes = text->len;
    if (text->len > 0 &&
        pwrite(guardian->order->input, text->str, text->len, 0) != (ssize_t)text->len)
        guardian->report.ending = EXEC_CAPTURE_LOST;
}

static void send_report(const struct exec_order *order, const struct exec_report *report)
{
    send(order->channel, report, sizeof *report, MSG_NOSIGNAL);
}

void exec_guardian_refuse(const struct exec_order *order, int error_number)
{
    send_report(order, &(struct exec_report){ EXEC_NOT_STARTED, error_number });
}

void exec_guardian_run(struct exec_order *order)
{
    /* The pool may have been frozen since the call, and nothing may start after its time. */
    if (g_get_monotonic_time() >= MIN(order->timeout_us, order->lease_ends_us)) {
        send_report(order, &(struct exec_report){ EXEC_TIMED_OUT });
        return;
    }
    /* Made by hand and at its full size, since g_string_new takes a lock of GLib's. */
    g_autofree char *room = g_malloc(order->capture_bytes_max + 1);
    GString captured = { room, .allocated_len = order->capture_bytes_max + 1 };
    struct guardian guardian = { .order = order,
                                 .capture = { &captured, order->capture_bytes_max } };
    int error_number = start_program(&guardian);
    if (error_number != 0) {
        exec_guardian_refuse(order, error_number);
        return;
    }
    while (has_group(&guardian))
        take_turn(&guardian);
    drain_output(&guardian, WATCHED_OUTPUT);
    drain_output(&guardian, WATCHED_CAPTURE);
    hand_over_capture(&guardian);
    send_report(order, &guardian.report);
}
