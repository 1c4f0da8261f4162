/* What a search asks of stored events, and of the batches that hold them. */
#pragma once

#include "alerts/event_store.h"

struct event_query {
    int64_t since_ms; /* both ends count */
    int64_t until_ms;
    const char *device; /* this and `text` are NULL, or as sketch_fold gives them */
    const char *text;

    /* If there is a rule, only its hits in this group match, and by the times that hits have. */
    const struct rule *rule;
    const char *group_fields;
    int64_t ahead_ms; /* how far those times lay after the events' arrival */
};

/* Whether this batch, and so every one before it, was stored too early to hold a match. */
bool event_query_ends_at(const struct event_query *query, const struct event_batch *stored);

/* False if none of the batch's events matches. */
bool event_query_may_match(const struct event_query *query, const struct event_batch *stored);

bool event_query_matches(const struct event_query *query, const struct event *event);
