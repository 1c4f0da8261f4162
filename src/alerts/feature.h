/* The rules of alerts, as an engine sees them. Events travel through three shards:
 *
 *   ingest  the shard of the batch of events  stores them, and sends on those that matched a rule
 *   detect  the shard of the rule's group     counts them in its window, and opens alerts
 *   digest  the shard of the channel's group  collects alerts, and sends notifications as tasks */
#pragma once

#include "alerts/settings.h"
#include "model/batch.h"

/* Its settings are a struct alert_settings. It needs tasks_feature in the same engine. */
extern const struct feature alerts_feature;

struct alerts {
    const struct alert_settings *settings;
    struct link digest_timers[SHARD_COUNT];
};

struct alerts *alerts_of(const struct batch *batch);
