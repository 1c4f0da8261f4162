/* What the configuration decides about devices. */
#pragma once

#include "base/duration.h"

struct batch;

enum {
    DEVICES_MAX = 10000000,
    DEVICE_GROUPS_MAX = 1000, /* that have devices */
};

/* A device's group until it is given another. */
#define DEVICE_GROUP_DEFAULT "default"

struct group_settings {
    int64_t silence_ms;        /* a device that is not heard for this long is silent; 0 for never */
    const char *const *notify; /* names of channels, then NULL; NULL itself for every channel */
};

/* A watched device has fallen silent, or one that was silent has returned. */
struct device_news {
    const struct device *device; /* its status says which */
    const struct group_settings *settings;
    int64_t last_seen_ms; /* 0 for never */
};

struct device_settings {
    GHashTable *groups;             /* name -> struct group_settings */
    const char *const *open_groups; /* those that an enrolling device may choose, then NULL */
    int64_t devices_max;
    int64_t keep_strangers_ms; /* after they were last heard */

    /* Gives what is to be the device's `alert`. */
    int64_t (*on_news)(struct batch *batch, const struct device_news *news);
};
