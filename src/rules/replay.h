/* Runs rules over a log with no server: the same windows, kept in memory. */
#pragma once

#include "rules/burst.h"
#include "rules/rule_index.h"

struct replay_alert {
    const struct rule *rule;
    const char *group_fields; /* a JSON object */
    struct burst seen;
    const char *event; /* JSON: the one that opened it */
};

/* Gets each alert once, when no more events can join it. The alert lasts until this returns. */
typedef void replay_visitor(const struct replay_alert *alert, void *context);

struct replay_totals {
    int64_t event_count;
    int64_t decoded_count;
    int64_t undated_count;
    int64_t first_ms;
    int64_t last_ms;
    int64_t ungrouped_count; /* as sifter_sift counts them */
    int64_t crowded_count;   /* windows that gave way to others before their span had passed */
};

/* When the windows take about `bytes_max`, the one that has been idle the longest is forgotten. */
struct replay *replay_new(const struct rule_index *index, size_t bytes_max, replay_visitor *visit,
                          void *context);

void replay_add(struct replay *replay, const struct event *event);

/* Visits the remaining alerts, and frees the replay. */
struct replay_totals replay_finish(struct replay *replay);
