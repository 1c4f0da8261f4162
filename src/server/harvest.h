/* The output of a run for a device, on its way to becoming that device's events. */
#pragma once

#include "alerts/collected.h"
#include "server/server.h"

struct harvest {
    struct collected_report
        report;      /* its run, its verdict and its sender are the caller's to set */
    GString *output; /* for the delivery to fill */
    struct arena arena;
    struct job job;
    struct server *server;
    const struct config *config;
    void (*done)(struct harvest *harvest);
};

/* `config` must outlive it. */
struct harvest *harvest_new(struct server *server, const struct config *config);
void harvest_free(struct harvest *harvest);

/* Reads the output on a thread. By the time of `done`, which is called on the loop, the verdict has
 * become a rejection if the output cannot be taken. */
void harvest_read(struct harvest *harvest, void (*done)(struct harvest *harvest));
