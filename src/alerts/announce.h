/* Tells the digests of an alert's channels what has happened to it. */
#pragma once

#include "alerts/alert.h"
#include "model/batch.h"

/* In rising order of weight. */
enum news {
    NEWS_NONE,
    NEWS_GREW,
    NEWS_OPENED,
};

/* `channels` is their names, packed. One that the configuration no longer has is passed over. */
void announce(struct batch *batch, const struct alert *alert, enum news news,
              struct bytes channels);
