/* Tells which rules are worth trying on an event, in time that does not grow with their number. */
#pragma once

#include "events/event.h"
#include "rules/rule.h"

/* `rules` is of struct rule. It must outlive the index, and stay as it is. */
struct rule_index *rule_index_new(const GPtrArray *rules);
void rule_index_free(struct rule_index *index);

const GPtrArray *rule_index_rules(const struct rule_index *index);

/* Fills the bit set with the positions of some rules, among them all that match the event. Any
 * number of threads may call this at once. */
void rule_index_search(const struct rule_index *index, const struct event *event,
                       uint64_t *candidates);
