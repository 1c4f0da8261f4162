/* A bare claim in Redis, by a script that the server has loaded. Each task stands for a user. */
#include "protocol.h"

#include <err.h>
#include <inttypes.h>
#include <stdlib.h>

static void ask_claims(GString *out, const struct task *tasks, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        g_autofree char *lock =
            g_strdup_printf("order:lock:bench:user%" PRId64, task_number(tasks[i].payload));
        const char *words[] = { "EVALSHA", g_getenv("CLAIM_SCRIPT_SHA1"), "2", lock,
                                "expert:quota:bench" };
        g_string_append_printf(out, "*%zu\r\n", G_N_ELEMENTS(words));
        for (size_t j = 0; j < G_N_ELEMENTS(words); j++)
            g_string_append_printf(out, "$%zu\r\n%s\r\n", strlen(words[j]), words[j]);
    }
}

static size_t take_claimed(GString *input)
{
    static const char success[] = ":1\r\n";
    if (!strchr(input->str, '\n'))
        return 0;
    if (!g_str_has_prefix(input->str, success))
        errx(EXIT_FAILURE, "Redis gave an unexpected answer:\n%.1000s", input->str);
    g_string_erase(input, 0, (gssize)strlen(success));
    return 1;
}

const struct protocol redis_protocol = {
    .name = "redis",
    .ask_create = ask_claims,
    .take_created = take_claimed,
};
