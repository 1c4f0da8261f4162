/* The message that carries one group's matching events to its shard. It holds the rule as well, so
 * that it keeps its meaning if the configuration changes while it waits. */
#pragma once

#include "alerts/settings.h"
#include "model/command.h"
#include "rules/hit.h"

struct hits {
    struct command command;
    const char *rule;
    enum severity severity;
    struct threshold threshold;
    struct bytes channels; /* their names, packed */
    const char *group_fields;
    struct bytes list;   /* for hit_unpack */
    struct bytes events; /* those of its bundle, if it came in one */
    bool has_stages;     /* in any of its hits */
};

/* The names of those channels that a rule's `notify` means. */
void hits_pack_channels(GString *out, const char *const *notify, const GPtrArray *all_channels);

/* A message is this head, and then any number of hits. */
void hits_pack_head(GString *out, const struct rule *rule, const GPtrArray *all_channels,
                    const char *group_fields);
void hit_pack(GString *out, const struct hit *hit);

/* For a hit whose event lies at that offset in `events`. */
void hit_pack_shared(GString *out, const struct hit *hit, size_t event_offset);

void hits_decode(void *command, struct unpack *in);
struct hit hit_unpack(const struct hits *hits, struct unpack *list);
