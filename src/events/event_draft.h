/* An event while formats and decoders fill it in. One draft serves any number of events in turn,
 * and soon stops allocating. */
#pragma once

#include "base/arena.h"
#include "events/event.h"

enum {
    /* Those of a JSON event, and room for the fixed few that we add to it. */
    EVENT_DRAFT_FIELDS_MAX = EVENT_JSON_FIELDS_MAX + 32
};

struct event_draft {
    struct event event;
    struct arena arena; /* for names and values; emptied for each event */
    struct event_field fields[EVENT_DRAFT_FIELDS_MAX];
};

/* Starts the next event in a draft that is zeroed or was used before. */
void event_draft_begin(struct event_draft *draft, int64_t time_ms);
void event_draft_deinit(struct event_draft *draft);

/* Names and values are borrowed until the next event begins, and are valid UTF-8. */

/* The event must not have the field yet. */
struct event_field *event_draft_add(struct event_draft *draft, struct event_field field);

/* Adds the field, or replaces its value. */
void event_draft_set(struct event_draft *draft, struct event_field field);

/* These add a field unless the event has it: what an event says itself beats what we derive. */
void event_draft_offer(struct event_draft *draft, const char *name, const char *text);
void event_draft_offer_copy(struct event_draft *draft, const char *name, struct bytes text);
void event_draft_offer_count(struct event_draft *draft, const char *name, int64_t count);
