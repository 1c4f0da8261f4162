/* When a schedule ticks: by a cron expression in a zone, or at a fixed interval. */
#pragma once

#include "base/duration.h"
#include "tasks/cron.h"

#define SCHEDULE_EVERY_MS_MIN INT64_C(100)
#define SCHEDULE_EVERY_MS_MAX (366 * DAY_MS)

/* As it is written and stored. */
struct timing_spec {
    const char *cron; /* NULL for an interval */
    enum cron_dialect dialect;
    const char *zone;
    int64_t every_ms; /* 0 for cron */
};

/* A zeroed timing is ready for timing_deinit. */
struct timing {
    struct cron cron;
    GTimeZone *zone;
    int64_t every_ms;
};

/* What the rules cannot learn of zones without reading files. */
struct zone_source {
    const char *host; /* NULL if the host's zone has no name */
    GTimeZone *(*open)(const char *name, GError **error);
};

/* Why what a user wrote cannot be used. */
struct objection {
    const char *field;
    char cause[2 * CRON_TEXT_BYTES_MAX];
};

/* An answer's sentence, of the field and the cause. */
#define OBJECTION_FORMAT "Field '%s' cannot be used: %s."

/* Returns false, so that a check can return the call. */
bool objection_set(struct objection *objection, const char *field, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* Gives the spec the dialect and the zone that it leaves out. False, with the objection set, if it
 * is not valid. */
bool timing_init(struct timing *timing, struct timing_spec *spec, const struct zone_source *zones,
                 struct objection *objection);
void timing_deinit(struct timing *timing);

#define SCOPED_TIMING(name) __attribute__((cleanup(timing_deinit))) struct timing name = { 0 }

bool timing_spec_equal(const struct timing_spec *one, const struct timing_spec *other);

/* The first tick after `after_ms`, or CRON_NEVER. An interval ticks at its multiples since 1970,
 * so the ticks of any range follow from the spec alone. */
int64_t timing_next_ms(const struct timing *timing, int64_t after_ms);

/* The last tick up to `until_ms`, given one that is no later. It takes some forty steps, however
 * many ticks lie between. */
int64_t timing_last_ms(const struct timing *timing, int64_t tick_ms, int64_t until_ms);
