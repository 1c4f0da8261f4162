/* detent reload */
#include "cli/action.h"
#include "cli/commands.h"

static const struct action reload = {
    .summary = "Have a server read its configuration file again",
    .details =
        "All of it takes effect, or none: for a bad file this prints the line and the cause.",
    .examples = "  detent reload\n",
    .method = "POST",
    .path = "/v1/reload",
    .is_repeatable = true,
    .sentence = "Reloaded the configuration.",
};

int command_reload(int argc, char **argv)
{
    return action_run(&reload, argc, argv);
}
