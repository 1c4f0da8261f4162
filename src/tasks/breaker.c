#include "tasks/breaker.h"

#include "tasks/backoff.h"

enum {
    PAUSE_MS_MAX = 30 * SECOND_MS,

    /* After this long, probes use up retries again, so that every task ends some day. */
    EXCUSE_MS_MAX = DAY_MS,
};

void breaker_note(struct breaker *breaker, int64_t task_number, const struct verdict *verdict,
                  int64_t now_ms)
{
    if (verdict->outcome == OUTCOME_INTERRUPTED)
        return;
    if (verdict->reach == REACH_ALIVE) {
        *breaker = (struct breaker){ 0 };
        return;
    }
    if (breaker_is_open(breaker))
        return;

    for (size_t i = 0; i < breaker->suspect_count; i++)
        if (breaker->suspects[i] == task_number)
            return;
    breaker->suspects[breaker->suspect_count++] = task_number;
    breaker->opened_ms = now_ms;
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
