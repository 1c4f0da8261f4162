/* `detent parse`: shows the events that a server would make of a log. */
#include "base/error.h"
#include "base/zone.h"
#include "cli/cli.h"
#include "cli/commands.h"
#include "cli/log_input.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

static bool append_event(const struct event *event, void *out, G_GNUC_UNUSED GError **error)
{
    event_write_json(event, out);
    g_string_append_c(out, '\n');
    return true;
}

static bool print_batch(const struct log_batch *batch, void *zone, GError **error)
{
    struct event_origin origin = { .format = batch->format,
                                   .zone = zone,
                                   .received_ms = g_get_real_time() / 1000 };
    g_autoptr(GString) out = g_string_new(NULL);
    if (!event_read_all(batch->text, &origin, append_event, out, error))
        return false;
    if (fputs(out->str, stdout) == EOF || fflush(stdout) == EOF)
        return error_set(error, "cannot write its events: %s", g_strerror(errno));
    return true;
}

int command_parse(int argc, char **argv)
{
    g_autofree char *zone_name = NULL;
    const GOptionEntry options[] = {
        { "tz", 0, 0, G_OPTION_ARG_STRING, &zone_name,
          "The zone of times without an offset (default: this host's)", "ZONE" },
        { 0 },
    };
    const struct cli_syntax syntax = {
        .operands = "[FILE]",
        .summary = "Prints the events in a log, one JSON object a line. Without FILE, or with -,\n"
                   "it reads standard input.",
        .examples = "Example:\n  detent parse /var/log/auth.log --tz Europe/Berlin\n",
        .options = options,
        .operands_max = 1,
    };
    if (!cli_parse(&syntax, &argc, &argv))
        return EXIT_USAGE;

    g_autoptr(GError) error = NULL;
    g_autoptr(GTimeZone) zone = zone_name ? zone_open(zone_name, &error) : g_time_zone_new_local();
    if (!zone || !log_input_read(argc > 1 ? argv[1] : "-", print_batch, zone, &error))
        return cli_fail(error);
    return EXIT_SUCCESS;
}
