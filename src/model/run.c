#include "model/run.h"

void run_free(struct run *run)
{
    g_free(run->queue);
    g_free(run->task_id);
    g_string_free(run->body, true);
    g_free(run);
}
