/* Holds what the channels were sent against what each alert says became of it. */
#pragma once

#include "handler.h"

enum {
    CHANNEL_COUNT = 4
};

/* The first may fall back to the third, and the second escalates to the fourth. */
#define CHANNEL_NAMES TROUBLE_CHANNEL, "pager", "spare", "boss"

struct silence_record {
    const char *field; /* of the event */
    const char *value;
    const char *id; /* NULL until it is confirmed */

    /* While it surely holds: the newest notification that was made before it. */
    bool is_sure;
    int64_t last_earlier;
};

struct fates {
    struct world *world;
    GHashTable *bodies;    /* a notification's id -> its body */
    GHashTable *delivered; /* a set of those ids */
    GHashTable *spared;    /* a set of the alerts that were answered before they escalated */
    GPtrArray *silences;   /* of struct silence_record */
};

void fates_init(struct fates *fates, struct world *world);

/* For a channel's handler, whose owner is the struct fates. */
void fates_see_call(const struct flight *flight);
void fates_see_end(const struct flight *flight);

/* As the API shows it. */
const struct json *fates_read_alert(struct world *world, const char *id, struct arena *arena);
bool fates_has_escalated(const struct json *alert);

/* In the calm. */
void fates_check(struct fates *fates);
