/* What one channel is to be told of one alert, and what became of that. */
#pragma once

#include "model/batch.h"

enum notification_kind {
    KIND_OPENED,
    KIND_ESCALATED,
    KIND_RESOLVED,
};

/* In the order of the enum, then NULL. */
extern const char *const notification_kind_names[];

/* Entries can share a notification only if they agree in all of this. */
struct course {
    const char *channel;
    enum notification_kind kind;
    int64_t is_urgent;
    int64_t is_apart;         /* it shares none even then */
    const char *fallback_for; /* the channel that it was meant for, if that is another; or NULL */
};

#define COURSE_COLUMNS(row_type)                                               \
    { "channel", COLUMN_TEXT, offsetof(row_type, course.channel) },            \
        { "kind", COLUMN_CHOICE, offsetof(row_type, course.kind),              \
          .choices = notification_kind_names },                                \
        { "is_urgent", COLUMN_INTEGER, offsetof(row_type, course.is_urgent) }, \
        { "is_apart", COLUMN_INTEGER, offsetof(row_type, course.is_apart) },   \
    {                                                                          \
        "fallback_for", COLUMN_TEXT, offsetof(row_type, course.fallback_for)   \
    }

/* Of two courses of one channel. */
bool course_equal(const struct course *one, const struct course *other);

/* Whether its digests keep to the channel's `wait` and `every`. Others go at once. */
bool course_is_paced(const struct course *course);

/* The row is live while it waits. Its sender chooses its number, and so can refer to it at once. */
struct digest_entry {
    struct row row;
    struct course course;
    const char *group_fields;
    const char *body;    /* JSON, while it waits */
    int64_t is_handover; /* the body is no alert, but a notification whose alerts go on together */
    int64_t opening;     /* for a resolution: the entry that told of the alert */
    int64_t due_ms;

    /* One of these is set when it stops waiting. */
    int64_t notification;
    const char *silence; /* its id */
};

extern const struct table digest_entry_table;

/* As rows_get. */
const struct digest_entry *digest_entry_get(struct rows *rows, int64_t number);

/* Ends its wait. The caller has leave to change it, and says how it ended. */
void digest_entry_retire(struct batch *batch, struct digest_entry *entry);
