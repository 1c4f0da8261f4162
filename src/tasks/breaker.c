#include "tasks/breaker.h"

#include "tasks/backoff.h"

enum {
    PAUSE_MS_MAX = 30 * SECOND_MS,

    /* After this long, probes use up retries again, so that every task ends some day. */
    EXCUSE_MS_MAX = DAY_MS,
};

static void add_suspect(struct breaker *breaker, int64_t task_number, int64_t now_ms)
{
    for (size_t i = 0; i < breaker->suspect_count; i++)
        if (breaker->suspects[i] == task_number)
            return;
    breaker->suspects[breaker->suspect_count++] = task_number;
    breaker->opened_ms = now_ms;
}

void breaker_note(struct breaker *breaker, const struct run *run, const struct verdict *verdict,
                  int64_t now_ms)
{
    if (verdict->outcome == OUTCOME_INTERRUPTED)
        return;
    if (verdict->reach == REACH_ALIVE) {
        *breaker = (struct breaker){ 0 };
        return;
    }
    if (verdict->reach == REACH_DOWN && !breaker_is_open(breaker))
        *breaker = (struct breaker){ .suspect_count = BREAKER_SUSPECTS_MAX, .opened_ms = now_ms };

    /* A refusal counts for every task of a batch, or whole batches would use up their retries
     * before the breaker opened. Any other failure may be one task's doing. */
    size_t count = verdict->reach == REACH_REFUSED ? run->lease_count : 1;
    for (size_t i = 0; i < count && !breaker_is_open(breaker); i++)
        add_suspect(breaker, run->leases[i].task_number, now_ms);
}

bool breaker_excuses(const struct breaker *breaker, const struct verdict *verdict, int64_t now_ms)
{
    return breaker_is_open(breaker) && verdict->reach == REACH_REFUSED &&
           now_ms - breaker->opened_ms < EXCUSE_MS_MAX;
}

int64_t breaker_next_pause_ms(struct breaker *breaker, const struct retry_policy *policy,
                              struct rng *rng)
{
    struct retry_policy pauses = {
        .backoff_ms = MIN(policy->backoff_ms, SECOND_MS),
        .max_backoff_ms = MIN(policy->max_backoff_ms, PAUSE_MS_MAX),
    };
    return backoff_ms(&pauses, ++breaker->pause_count, rng);
}
