/* Records: messages whose ends are known already, each with its sender. A run of them is the text
 * of EVENT_FORMAT_RECORDS, which is stored. */
#pragma once

#include "base/pack.h"

struct record {
    struct bytes text;  /* one event, whatever line ends it holds */
    const char *sender; /* empty if it has none of its own */
    bool is_cut;        /* the text is only the head of what was sent */
};

void record_pack(GString *out, const struct record *record);
struct record record_unpack(struct unpack *in);
