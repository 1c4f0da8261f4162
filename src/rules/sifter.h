/* Finds the hits that an event makes. A sifter is for one thread. It keeps nothing from one event
 * to the next but its buffers. */
#pragma once

#include "rules/hit.h"
#include "rules/rule_index.h"

/* `group_fields` is a JSON object. It and the hit last until this returns. */
typedef void hit_visitor(const struct rule *rule, const char *group_fields, const struct hit *hit,
                         void *context);

typedef struct sifter sifter_t;

struct sifter *sifter_new(const struct rule_index *index, hit_visitor *visit, void *context);
void sifter_free(struct sifter *sifter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sifter_t, sifter_free)

/* Visits the event's hits, in the order of the rules. Gives the number of matches that are no hits,
 * since the event lacks a field that they are grouped or counted by. */
int64_t sifter_sift(struct sifter *sifter, const struct event *event);

/* Whether the event is a hit of the rule, in the group that an alert has as `group_fields`. */
bool sifter_is_hit(const struct rule *rule, const char *group_fields, const struct event *event);
