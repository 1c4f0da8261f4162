#include "delivery/exec_verdict.h"

#include "base/text.h"

#include <sysexits.h>

static struct verdict judge_exit(int status, struct arena *arena)
{
    if (status == EX_OK)
        return (struct verdict){ OUTCOME_SUCCESS };
    return (struct verdict){ status == EX_DATAERR ? OUTCOME_REJECTED : OUTCOME_ERROR,
                             arena_printf(arena, "exit status %d", status) };
}

static struct verdict judge(const struct exec_report *report, const char *program,
                            struct arena *arena)
{
    int code = report->code;
    switch (report->ending) {
    case EXEC_EXITED:
        return judge_exit(code, arena);
    case EXEC_SIGNALLED:
        return (struct verdict){ OUTCOME_ERROR, arena_printf(arena, "killed by signal %d (%s)",
                                                             code, g_strsignal(code)) };
    case EXEC_NOT_STARTED:
        program = text_repair(arena, bytes_of(program), TASK_ERROR_BYTES_MAX / 2);
        return (struct verdict){
            OUTCOME_ERROR, arena_printf(arena, "cannot start %s: %s", program, g_strerror(code)),
            .reach = REACH_REFUSED
        };
    case EXEC_TIMED_OUT:
        return (struct verdict){ OUTCOME_TIMEOUT, "timed out" };
    case EXEC_LEASE_ENDED:
        return (struct verdict){ OUTCOME_TIMEOUT, "killed at the end of its lease" };
    case EXEC_STOPPED:
        return (struct verdict){ OUTCOME_CANCELLED, "stopped" };
    case EXEC_CAPTURE_LOST:
        return (struct verdict){ OUTCOME_ERROR, "there was no memory for its standard output" };
    case EXEC_UNGUARDED:
        return (struct verdict){ OUTCOME_ERROR, "the process that guarded the run was killed" };
    }
    g_assert_not_reached();
}

struct verdict exec_verdict(const struct exec_report *report, const char *program,
                            struct arena *arena)
{
    struct verdict verdict = judge(report, program, arena);
    verdict.output = exec_output_text(&report->output, arena);
    return verdict;
}
