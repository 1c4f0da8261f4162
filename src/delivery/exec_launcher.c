/* A launcher that replaces a dead one is forked from a process with threads. So neither it nor a
 * guardian may take any lock but malloc's, which fork() leaves usable: no log, and no GError. */
#include "delivery/exec_launcher.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    ORDERS = STDERR_FILENO + 1, /* the launcher's end of the socket */
    PASSED_BYTES = 2 * sizeof(int),
};

/* An order on its way, with room for its two descriptors. */
struct envelope {
    struct msghdr header;
    struct iovec body;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(PASSED_BYTES)];
};

static void envelope_init(struct envelope *envelope, struct exec_order *order, size_t order_bytes)
{
    *envelope = (struct envelope){
        .header = { .msg_iov = &envelope->body,
                    .msg_iovlen = 1,
                    .msg_control = envelope->control,
                    .msg_controllen = sizeof envelope->control },
        .body = { order, order_bytes },
    };
}

int exec_launcher_send(const struct exec_launcher *launcher, struct exec_order *order)
{
    struct envelope envelope;
    envelope_init(&envelope, order, offsetof(struct exec_order, words) + order->words_bytes);
    struct cmsghdr *passed = CMSG_FIRSTHDR(&envelope.header);
    *passed = (struct cmsghdr){ .cmsg_len = CMSG_LEN(PASSED_BYTES),
                                .cmsg_level = SOL_SOCKET,
                                .cmsg_type = SCM_RIGHTS };
    memcpy(CMSG_DATA(passed), (int[]){ order->channel, order->input }, PASSED_BYTES);
    if (sendmsg(launcher->socket, &envelope.header, MSG_DONTWAIT | MSG_NOSIGNAL) >= 0)
        return 0;
    return errno == ECONNRESET ? EPIPE : errno;
}

/* False once the pool is gone. */
static bool receive_order(struct exec_order *order)
{
    struct envelope envelope;
    envelope_init(&envelope, order, sizeof *order);
    if (recvmsg(ORDERS, &envelope.header, MSG_CMSG_CLOEXEC) <= 0 ||
        envelope.header.msg_flags & MSG_CTRUNC)
        return false;

    int passed[2];
    memcpy(passed, CMSG_DATA((struct cmsghdr *)envelope.control), sizeof passed);
    order->channel = passed[0];
    order->input = passed[1];
    return true;
}

static void fork_guardian(struct exec_order *order)
{
    pid_t guardian = fork();
    if (guardian == 0) {
        prctl(PR_SET_NAME, "exec-guardian");
        close(ORDERS);
        exec_guardian_run(order);
        _exit(EXIT_SUCCESS);
    }
    if (guardian < 0)
        exec_guardian_refuse(order, errno);
    close(order->channel);
    close(order->input);
}

/* If a guardian is killed, the kernel kills its program and hands that to us. The rest of the group
 * is ended before the reaping, which is what would free its id. No guardian leads a group. */
static void reap_children(int notices)
{
    struct signalfd_siginfo notice;
    if (read(notices, &notice, sizeof notice) < 0)
        return;

    for (;;) {
        siginfo_t child = { 0 };
        if (waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) != 0 || child.si_pid <= 1)
            return;
        if (child.si_code == CLD_KILLED && child.si_status == SIGKILL)
            killpg(child.si_pid, SIGKILL);
        waitpid(child.si_pid, NULL, 0);
    }
}

static void serve_orders(void)
{
    sigset_t child_signal;
    sigemptyset(&child_signal);
    sigaddset(&child_signal, SIGCHLD);
    int notices = signalfd(-1, &child_signal, SFD_CLOEXEC);

    for (;;) {
        struct pollfd watched[] = { { notices, POLLIN }, { ORDERS, POLLIN } };
        poll(watched, G_N_ELEMENTS(watched), -1);
        if (watched[0].revents)
            reap_children(notices);
        if (!watched[1].revents)
            continue;

        struct exec_order order;
        if (watched[1].revents & POLLHUP || !receive_order(&order))
            return;
        fork_guardian(&order);
    }
}

/* A descriptor of the server's that stayed open here would keep its port or its lock taken. */
static void keep_only(int socket)
{
    dup2(socket, ORDERS);
    int nothing = open("/dev/null", O_RDWR);
    for (int standard = 0; standard < ORDERS; standard++)
        dup2(nothing, standard);
    closefrom(ORDERS + 1);
}

static _Noreturn void become_launcher(int socket, char **environment)
{
    /* What kills or freezes the server by its name or by its group must leave us to clean up. */
    prctl(PR_SET_NAME, "exec-launcher");
    setsid();

    prctl(PR_SET_CHILD_SUBREAPER, 1);
    (void)signal(SIGCHLD, SIG_DFL);
    keep_only(socket);
    environ = environment;
    serve_orders();

    /* Closes the channels of orders not yet read. The guardians are the children in our group. */
    close(ORDERS);
    while (waitpid(0, NULL, 0) > 0)
        continue;
    _exit(EXIT_SUCCESS);
}

/* The child keeps every signal blocked, so it runs none of our handlers, and only KILL ends it. */
static pid_t fork_without_signals(void)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pid_t child = fork();
    if (child != 0)
        pthread_sigmask(SIG_SETMASK, &before, NULL);
    return child;
}

bool exec_launcher_open(struct exec_launcher *launcher, char **environment)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return false;

    pid_t pid = fork_without_signals();
    if (pid == 0)
        become_launcher(ends[1], environment);
    close(ends[1]);
    if (pid < 0) {
        close(ends[0]);
        return false;
    }
    *launcher = (struct exec_launcher){ pid, ends[0] };
    return true;
}

void exec_launcher_close(const struct exec_launcher *launcher)
{
    close(launcher->socket);
    TEMP_FAILURE_RETRY(waitpid(launcher->pid, NULL, 0));
}
