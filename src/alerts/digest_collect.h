/* Takes alerts into digests. */
#pragma once

#include "model/batch.h"

/* An alert on its way to a digest. */
struct digest_item {
    const char *channel;
    const char *group_fields;
    bool is_urgent;
    int64_t alert_number;
    const char *alert; /* JSON */
    int64_t count;     /* 1, or more where it also stands for alerts that a list had no room for */
};

/* Adds the alert to the digest. */
extern const struct message_type digest_join_message;

/* Replaces the alert with this later state of it, if the digest still holds it. */
extern const struct message_type digest_revise_message;

void digest_send(struct batch *batch, const struct message_type *type,
                 const struct digest_item *item);
