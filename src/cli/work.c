/* detent work: makes a program a pull worker. */
#include "base/error.h"
#include "cli/commands.h"
#include "cli/daemon.h"
#include "cli/work_loop.h"
#include "delivery/exec.h"
#include "tasks/settings.h"

#include <stdlib.h>

#define DEFAULT_TTL "30s"
#define DEFAULT_TIMEOUT "1d"

struct options {
    struct client_options server;
    int concurrency;
    char *ttl;
    char *timeout;
};

static bool read_duration(const char *option, const char *text, int64_t min_ms, int64_t max_ms,
                          int64_t *duration_ms, GError **error)
{
    if (duration_parse(text, duration_ms) && *duration_ms >= min_ms && *duration_ms <= max_ms)
        return true;
    return error_set(error, "%s must be a duration with a unit from %s to %s, not '%s'", option,
                     duration_format(min_ms).text, duration_format(max_ms).text, text);
}

static bool make_plan(const struct options *options, struct work_plan *plan, GError **error)
{
    if (!plan->command[0])
        return error_set(error, "name the program after --, as in: %s QUEUE -- ./job.sh",
                         g_get_prgname());
    if (!queue_name_is_valid(plan->queue))
        return error_set(error, "a queue's name must be %s", QUEUE_NAME_RULE);
    if (options->concurrency < 1 || options->concurrency > QUEUE_HANDLER_CONCURRENCY_MAX)
        return error_set(error, "--concurrency must be from 1 to %d",
                         QUEUE_HANDLER_CONCURRENCY_MAX);

    plan->server = &options->server;
    plan->concurrency = options->concurrency;
    return read_duration("--ttl", options->ttl ? options->ttl : DEFAULT_TTL, SECOND_MS,
                         TASK_LEASE_MS_MAX, &plan->ttl_ms, error) &&
           read_duration("--timeout", options->timeout ? options->timeout : DEFAULT_TIMEOUT, 1,
                         DURATION_MS_MAX, &plan->timeout_ms, error);
}

static int work(const struct options *options, const char *queue, char **command)
{
    g_autoptr(GError) error = NULL;
    struct work_plan plan = { .queue = queue, .command = (const char *const *)command };
    if (!make_plan(options, &plan, &error)) {
        cli_tell("%s", error->message);
        return EXIT_USAGE;
    }
    if (!exec_can_find(command[0], NULL)) {
        cli_tell("there is no executable file '%s'", command[0]);
        return EXIT_FAILURE;
    }
    daemon_set_up();
    return work_loop_run(&plan, &error) ? EXIT_SUCCESS : cli_fail(error);
}

/* Cuts the arguments at the first "--", and gives those after it, which end in NULL. */
static char **take_command(int *argc, char **argv)
{
    for (int i = 1; i < *argc; i++) {
        if (g_str_equal(argv[i], "--")) {
            *argc = i;
            return argv + i + 1;
        }
    }
    return argv + *argc;
}

int command_work(int argc, char **argv)
{
    struct options options = { .concurrency = 1 };
    const GOptionEntry entries[] = {
        { "concurrency", 0, 0, G_OPTION_ARG_INT, &options.concurrency,
          "How many tasks run at once (default: 1)", "N" },
        { "timeout", 0, 0, G_OPTION_ARG_STRING, &options.timeout,
          "How long the program may run for a task (default: " DEFAULT_TIMEOUT ")", "DURATION" },
        { "ttl", 0, 0, G_OPTION_ARG_STRING, &options.ttl,
          "How long a lease lasts unless it is renewed (default: " DEFAULT_TTL ")", "DURATION" },
        CLIENT_OPTION_ENTRIES(&options.server),
        G_OPTION_ENTRY_NULL,
    };
    char **command = take_command(&argc, argv);
    const struct cli_syntax syntax = {
        .operands = "QUEUE -- PROGRAM [ARGUMENT...]",
        .summary =
            "Runs a program for each task of a queue, with the task's JSON on standard input.\n"
            "Exit status 0 is success, 65 ends the task for good, and any other is retried.\n"
            "What the program prints is kept in the task's history. SIGTERM or Ctrl-C lets\n"
            "running programs end, and a second one stops them.",
        .examples = "Examples:\n"
                    "  detent work mail -- ./send_mail.py\n"
                    "  detent work video --concurrency 4 --timeout 2h -- python3 encode.py --fast\n"
                    "  detent work pages -- sh -c 'jq -r .payload.path >> seen.txt'\n",
        .options = entries,
        .operands_min = 1,
        .operands_max = *command ? 1 : G_MAXINT, /* a missing "--" gets its own message */
    };
    int status = cli_parse(&syntax, &argc, &argv) ? work(&options, argv[1], command) : EXIT_USAGE;
    client_options_deinit(&options.server);
    g_free(options.ttl);
    g_free(options.timeout);
    return status;
}
