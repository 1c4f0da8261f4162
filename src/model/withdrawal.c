#include "model/withdrawal.h"

#include "model/batch.h"

static void apply(struct batch *batch, void *command)
{
    struct withdrawal *withdrawal = command;
    struct timer *timer = withdrawal->wait_timer;
    if (timer_is_set(timer))
        wheel_set(&batch->wheel, timer, timer->type, batch->now_ms);
    batch_answer(batch, &withdrawal->request, STATUS_OK);
}

const struct command_type withdrawal_command = { .apply = apply };
