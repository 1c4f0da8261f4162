/* A group's events, reduced to what a threshold needs of them, in the order of their time. */
#pragma once

#include "base/pack.h"

/* The events that have one time and one key. */
struct mark {
    int64_t time_ms;
    int64_t key;
    int64_t count;
};

/* The marks are a GArray of struct mark. */
GArray *marks_new(void);

static inline struct mark *marks_at(const GArray *marks, guint index)
{
    return &g_array_index(marks, struct mark, index);
}

/* The index of the first mark at or after the time, or the length if there is none. */
guint marks_find(const GArray *marks, int64_t time_ms);

/* Gives the index of the mark that the events are now in. */
guint marks_add(GArray *marks, struct mark mark);

/* Removes those from `first_ms` to `last_ms`, both included. */
void marks_remove(GArray *marks, int64_t first_ms, int64_t last_ms);

/* Removes those farthest from the time, but none within `spared_ms`, until `length` are left. */
void marks_keep_nearest(GArray *marks, guint length, int64_t time_ms, int64_t spared_ms);

/* Among those from `first_ms` to `last_ms`, counts each into an earlier one of its key that is at
 * most `grain_ms` away. */
void marks_coarsen(GArray *marks, int64_t first_ms, int64_t last_ms, int64_t grain_ms);

void marks_pack(const GArray *marks, GString *out);

/* Reads to the end of the input. */
void marks_unpack(GArray *marks, struct unpack *in);
