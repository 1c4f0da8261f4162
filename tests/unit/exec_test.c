/* Runs real programs through a pool. */
#include "base/duration.h"
#include "delivery/exec.h"

#include <errno.h>
#include <event2/event.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define SHELL(script) ((const char *const[]){ "sh", "-c", script, NULL })

/* Leaves a grandchild, and then writes its id to a file for await_id. */
#define WITH_GRANDCHILD "sleep 300 & echo $! > id.new; mv id.new id; "

struct fixture {
    struct event_base *loop;
    struct exec_pool *pool;
    struct arena arena;
    struct verdict verdict; /* the latest */
    int done_count;
    int success_count;
};

static void set_up(struct fixture *fixture, G_GNUC_UNUSED const void *data)
{
    fixture->loop = event_base_new();
    fixture->pool = exec_pool_new(fixture->loop, NULL);
    g_assert_nonnull(fixture->pool);
}

static void tear_down(struct fixture *fixture, G_GNUC_UNUSED const void *data)
{
    g_clear_pointer(&fixture->pool, exec_pool_free);
    event_base_free(fixture->loop);
    arena_deinit(&fixture->arena);
}

static void on_done(const struct verdict *verdict, void *context)
{
    struct fixture *fixture = context;
    fixture->done_count++;
    fixture->success_count += verdict->outcome == OUTCOME_SUCCESS;
    fixture->verdict = (struct verdict){
        .outcome = verdict->outcome,
        .error = arena_text(&fixture->arena, verdict->error ? verdict->error : ""),
        .output = arena_text(&fixture->arena, verdict->output ? verdict->output : ""),
    };
}

static struct exec_process *start(struct fixture *fixture, struct exec_call call)
{
    if (call.timeout_ms == 0)
        call.timeout_ms = HOUR_MS;
    return exec_start(fixture->pool, &call, on_done, fixture);
}

static struct verdict await_verdict(struct fixture *fixture)
{
    int done_before = fixture->done_count;
    event_base_dispatch(fixture->loop);
    g_assert_cmpint(fixture->done_count, >, done_before);
    return fixture->verdict;
}

static struct verdict run(struct fixture *fixture, const char *const *command)
{
    start(fixture, (struct exec_call){ command });
    return await_verdict(fixture);
}

static pid_t parse_id(const char *text)
{
    pid_t id = (pid_t)g_ascii_strtoll(text, NULL, 10);
    g_assert_cmpint(id, >, 1);
    return id;
}

static pid_t await_id(struct fixture *fixture)
{
    g_autofree char *text = NULL;
    while (!g_file_get_contents("id", &text, NULL, NULL)) {
        event_base_loop(fixture->loop, EVLOOP_NONBLOCK);
        g_usleep(1000);
    }
    g_unlink("id");
    return parse_id(text);
}

static bool is_gone(pid_t id)
{
    return kill(id, 0) != 0 && errno == ESRCH;
}

static void await_gone(pid_t id)
{
    while (!is_gone(id))
        g_usleep(1000);
}

static void test_endings(struct fixture *fixture, G_GNUC_UNUSED const void *data)
{
    const struct {
        const char *const *command;
        enum outcome outcome;
        const char *error;
    } cases[] = {
        { SHELL("exit 0"), OUTCOME_SUCCESS, "" },
        { SHELL("exit 65"), OUTCOME_REJECTED, "exit status 65" },
        { SHELL("exit 1"), OUTCOME_ERROR, "exit status 1" },
        { SHELL("kill -PIPE $$"), OUTCOME_ERROR, "killed by signal 13 (Broken pipe)" },
        { (const char *const[]){ "./missing", NULL }, OUTCOME_ERROR,
          "cannot start ./missing: No such file or directory" },
        { (const char *const[]){ "/", NULL }, OUTCOME_ERROR, "cannot start /: Permission denied" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct verdict verdict = run(fixture, cases[i].command);
        g_assert_cmpstr(verdict.error, ==, cases[i].error);
        g_assert_cmpint(verdict.outcome, ==, cases[i].outcome);
    }
}

static void test_arguments(struct fixture *fixture, G_GNUC_UNUSED const void *data)
{
    const char *const command[] = { "printf", "<%s>", "a b", "", "$HOME;*", NULL };
    g_assert_cmpstr(run(fixture, command).output, ==, "<a b><><$HOME;*>");

    g_autofree char *too_long = g_strnfill(2 * EXEC_COMMAND_BYTES_MAX, ' ');
    g_assert_cmpstr(run(fixture, SHELL(too_long)).error, ==,
                    "cannot start sh: Argument list too long");
}

static void test_large_input(struct fixture *fixture, G_GNUC_UNUSED const void *data)
{
    g_autofree char *input = g_strnfill(4 * MIB, 'x');
    start(fixture, (struct exec_call){ SHELL("wc -c; echo warning >&2"), bytes_of(input) });
    g_assert_cmpstr(await_verdict(fixture).output, ==, "4194304\nwarning\n");

    start(fixture, (struct exec_call){ SHELL("true"), bytes_of(input) });
    g_assert_cmpint(await_verdict(fixture).outcome, ==, OUTCOME_SUCCESS);
}

static void test_long_output(struct fixture *fixture, G_GNUC_UNUSED const void *data)
{
    const char *output = run(fixture, SHELL("seq 100000")).output;
    g_assert_cmpuint(strlen(output), <=, TASK_OUTPUT_BYTES_MAX);
    g_assert_true(g_str_has_prefix(output, "1\n2\n"));
    g_assert_true(g_str_has_suffix(output, "\n99999\n100000\n"));
    g_assert_nonnull(strstr(output, "\n[... cut from 588895 bytes ...]\n"));

    output = run(fixture, SHELL("printf %16384s end")).output;
    g_assert_cmpuint(strlen(output), ==, TASK_OUTPUT_BYTES_MAX);
}

static void test_output_that_is_no_text(struct fixture *fixture, G_GNUC_UNUSED const void *data)
{
    g_assert_cmpstr(run(fixture, SHELL("printf 'a\\0b\\377'")).output, ==, "a\uFFFDb\uFFFD");

    const char *output = run(fixture, SHELL("head -c 9000 /dev/zero; echo end")).output;
    g_assert_cmpuint(strlen(output), <=, TASK_OUTPUT_BYTES_MAX);
    g_assert_true(g_utf8_validate(output, -1, NULL));
    g_assert_true(g_str_has_suffix(output, "\uFFFDend\n"));

    output = run(fixture, SHELL("yes '\u20AC\u20AC' | head -n 9000")).output;
    g_assert_true(g_utf8_validate(output, -1, NULL));
    g_assert_null(strstr(output, "\uFFFD"));
}

static void test_inheritance(struct fixture *fixture, G_GNUC_UNUSED const void *data)
{
    const char *environment = run(fixture, (const char *const[]){ "env", NULL }).output;
    g_assert_null(strstr(environment, "hunter2"));
    g_assert_nonnull(strstr(environment, "TZ=Asia/Tokyo\n"));

    g_assert_cmpstr(run(fixture, SHELL("ls /proc/$$/fd; true")).output, ==, "0\n1\n2\n");
    g_assert_cmpint(parse_id(run(fixture, SHELL("ulimit -n")).output), <=, 1024);

    const char *const masks[] = { "grep", "-cE", "^Sig(Blk|Ign):.*0{7}$", "/proc/self/status",
                                  NULL };
    g_assert_cmpstr(run(fixture, masks).output, ==, "2\n");
}

static void test_timeout(struct fixture *fixture, G_GNUC_UNUSED const void *data)
{
    int64_t start_us = g_get_monotonic_time();
    start(fixture, (struct exec_call){ SHELL("sleep 300"), .timeout_ms = 200 });
    g_assert_cmpint(await_verdict(fixture).outcome, ==, OUTCOME_TIMEOUT);
    g_assert_cmpint(g_get_monotonic_time() - start_us, >=, 200 * G_TIME_SPAN_MILLISECOND);
}

static void test_stop(struct fixture *fixture, G_GNUC_UNUSED const void *data)
{
    const char *script = "trap 'echo tidied; exit 0' TERM; " WITH_GRANDCHILD "wait";
    struct exec_process *process = start(fixture, (struct exec_call){ SHELL(script) });
    pid_t grandchild = await_id(fixture);
    exec_stop(process, EXEC_KILL_GRACE_MS);
    exec_stop(process, EXEC_KILL_GRACE_MS);

    struct verdict verdict = await_verdict(fixture);
    g_assert_cmpint(verdict.outcome, ==, OUTCOME_CANCELLED);
    g_assert_true(g_str_has_suffix(verdict.output, "tidied\n"));
    g_assert_true(is_gone(grandchild));
    g_assert_cmpint(fixture->done_count, ==, 1);
}

static void test_stop_before_start(struct fixture *fixture, G_GNUC_UNUSED const void *data)
{
    exec_stop(start(fixture, (struct exec_call){ SHELL("echo started") }), EXEC_KILL_GRACE_MS);
    struct verdict verdict = await_verdict(fixture);
    g_assert_cmpint(verdict.outcome, ==, OUTCOME_CANCELLED);
    g_assert_cmpstr(verdict.output, ==, "");
}

static void test_straggler(struct fixture *fixture, G_GNUC_UNUSED const void *data)
{
    int64_t start_us = g_get_monotonic_time();
    struct verdict verdict = run(fixture, SHELL("trap '' TERM; sleep 300 & echo $!"));
    g_assert_cmpint(verdict.outcome, ==, OUTCOME_SUCCESS);
    g_assert_true(is_gone(parse_id(verdict.output)));
    g_assert_cmpint((g_get_monotonic_time() - start_us) / 1000, >=, EXEC_KILL_GRACE_MS);
}

static void test_lease(struct fixture *fixture, G_GNUC_UNUSED const void *data)
{
    struct exec_process *process =
        start(fixture, (struct exec_call){ SHELL("trap '' TERM; " WITH_GRANDCHILD "wait") });
    pid_t grandchild = await_id(fixture);
    exec_extend(process, g_get_monotonic_time() + 100 * G_TIME_SPAN_MILLISECOND);
    await_gone(grandchild); /* while the loop stands still */
    g_assert_cmpstr(await_verdict(fixture).error, ==, "killed at the end of its lease");
}

static void test_free(struct fixture *fixture, G_GNUC_UNUSED const void *data)
{
    start(fixture, (struct exec_call){ SHELL("trap '' TERM; " WITH_GRANDCHILD "wait") });
    pid_t grandchild = await_id(fixture);
    start(fixture, (struct exec_call){ SHELL("true") });
    g_clear_pointer(&fixture->pool, exec_pool_free);
    g_assert_true(is_gone(grandchild));
    g_assert_cmpint(fixture->done_count, ==, 0);
}

static void test_guardian_killed(struct fixture *fixture, G_GNUC_UNUSED const void *data)
{
    struct verdict verdict = run(fixture, SHELL(WITH_GRANDCHILD "kill -KILL $PPID; wait"));
    g_assert_cmpstr(verdict.error, ==, "the process that guarded the run was killed");
    await_gone(await_id(fixture));
}

static pid_t find_launcher(struct fixture *fixture)
{
    return parse_id(run(fixture, SHELL("cut -d ' ' -f 4 /proc/$PPID/stat")).output);
}

static void test_launcher_killed(struct fixture *fixture, G_GNUC_UNUSED const void *data)
{
    pid_t launcher = find_launcher(fixture);
    siginfo_t ended;
    kill(launcher, SIGKILL);
    waitid(P_PID, (id_t)launcher, &ended, WEXITED | WNOWAIT);
    g_assert_cmpint(find_launcher(fixture), !=, launcher);
    g_assert_true(is_gone(launcher));
}

static void test_burst(struct fixture *fixture, G_GNUC_UNUSED const void *data)
{
    pid_t launcher = find_launcher(fixture);
    g_autofree char *long_script = g_strnfill(EXEC_COMMAND_BYTES_MAX / 2, ' ');
    const char *const *command = SHELL(long_script);

    /* Its socket fills up, and the loop must turn all the same. */
    kill(launcher, SIGSTOP);
    for (int i = 0; i < 50; i++) {
        start(fixture, (struct exec_call){ command });
        event_base_loop(fixture->loop, EVLOOP_NONBLOCK);
    }
    kill(launcher, SIGCONT);
    await_verdict(fixture);
    g_assert_cmpint(fixture->success_count, ==, 1 + 50);
}

/* What a server does to itself, and must not pass on. */
static void act_as_server(void)
{
    struct rlimit limit = { 0 };
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
    (void)signal(SIGPIPE, SIG_IGN);
    g_setenv("DETENT_TOKEN", "hunter2", true);
    g_setenv("TZ", "Asia/Tokyo", true);
    g_assert_cmpint(fcntl(STDERR_FILENO, F_DUPFD, 20), >=, 0);
}

static void add(const char *path, void (*test)(struct fixture *, const void *))
{
    g_test_add(path, struct fixture, NULL, set_up, test, tear_down);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    act_as_server();
    g_autofree char *folder = g_dir_make_tmp("exec-XXXXXX", NULL);
    g_assert_cmpint(g_chdir(folder), ==, 0);

    add("/exec/each-ending-has-its-outcome", test_endings);
    add("/exec/arguments-pass-through-no-shell", test_arguments);
    add("/exec/large-input-may-be-read-or-not", test_large_input);
    add("/exec/long-output-keeps-its-start-and-end", test_long_output);
    add("/exec/any-output-becomes-text", test_output_that_is_no_text);
    add("/exec/a-program-inherits-nothing-of-the-server", test_inheritance);
    add("/exec/a-timeout-is-never-early", test_timeout);
    add("/exec/a-stop-reaches-the-whole-group", test_stop);
    add("/exec/a-stop-can-come-before-the-start", test_stop_before_start);
    add("/exec/a-straggler-that-ignores-term-is-killed", test_straggler);
    add("/exec/a-group-dies-with-its-lease", test_lease);
    add("/exec/freeing-the-pool-kills-and-reaps", test_free);
    add("/exec/a-group-dies-with-its-guardian", test_guardian_killed);
    add("/exec/a-dead-launcher-is-replaced", test_launcher_killed);
    add("/exec/a-burst-waits-for-the-launcher", test_burst);
    int status = g_test_run();
    g_rmdir(folder);
    return status;
}
