#include "alerts/collected.h"

#include "tasks/report.h"

static void fetch(struct batch *batch, void *command)
{
    struct collected_report *report = command;
    report_fetch_run(batch, report->run);
    ingest_command.fetch(batch, &report->ingest);
}

static void apply(struct batch *batch, void *command)
{
    struct collected_report *report = command;
    struct ingest_request *ingest = &report->ingest;
    if (report_is_awaited(batch, report->run))
        ingest_command.apply(batch, ingest);
    else
        batch_answer(batch, &ingest->request, STATUS_OK);
    if (!ingest->request.answer.problem)
        report_apply_run(batch, report->run, report->verdict);
}

const struct command_type collected_report_command = { fetch, apply };
