#include "model/run.h"

struct run *run_new(const char *queue, size_t leases_max)
{
    struct run *run = g_malloc0(sizeof *run + leases_max * sizeof *run->leases);
    run->queue = g_strdup(queue);
    run->body = g_string_new(NULL);
    return run;
}

void run_free(struct run *run)
{
    g_free(run->queue);
    g_free(run->task_id);
    g_free(run->device);
    g_string_free(run->body, true);
    g_free(run);
}
