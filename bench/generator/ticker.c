#include "ticker.h"

#include <err.h>
#include <glib.h>
#include <stdlib.h>
#include <sys/timerfd.h>
#include <unistd.h>

int ticker_open(int64_t *first_us)
{
    struct itimerspec ticks = { .it_value.tv_sec = g_get_real_time() / G_TIME_SPAN_SECOND + 1,
                                .it_interval.tv_nsec = TICK_US * 1000L };
    int ticker = timerfd_create(CLOCK_REALTIME, TFD_CLOEXEC);
    if (ticker < 0 || timerfd_settime(ticker, TFD_TIMER_ABSTIME, &ticks, NULL) != 0)
        err(EXIT_FAILURE, "cannot set a timer");
    if (first_us)
        *first_us = ticks.it_value.tv_sec * G_TIME_SPAN_SECOND;
    return ticker;
}

int64_t ticker_read(int ticker)
{
    uint64_t ticks = 0;
    if (read(ticker, &ticks, sizeof ticks) < 0)
        err(EXIT_FAILURE, "cannot read the timer");
    return (int64_t)ticks;
}
