/* All that memory holds of one shard's devices: an array of slots, and an index by the hash of
 * the id. A device keeps its slot for life, so a walk that pauses meets each one once. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* There can be ten million. Times are seconds of the wall clock. */
struct member {
    int64_t number; /* of its row; 0 in a free slot */
    uint64_t id_hash;
    uint32_t seen_s;   /* 0 for never */
    uint32_t joined_s; /* when it came into its group, or into memory */
    uint16_t group;    /* its index */
    bool is_silent;
    bool is_stranger;
};

struct roster {
    GArray *slots;      /* of struct member */
    uint32_t count;     /* of those that are taken */
    uint32_t taken_end; /* no slot below this is free */
    uint32_t *index;    /* 1 + a slot, or 0; by linear probing */
    uint32_t index_mask;
};

void roster_init(struct roster *roster);
void roster_deinit(struct roster *roster);

/* The members that these give stay where they are until the next roster_add. */

/* NULL if the slot is free, or past the end. */
static inline struct member *roster_at(const struct roster *roster, uint64_t slot)
{
    struct member *member =
        slot < roster->slots->len ? &g_array_index(roster->slots, struct member, slot) : NULL;
    return member && member->number != 0 ? member : NULL;
}

static inline uint32_t roster_slot_of(const struct roster *roster, const struct member *member)
{
    return (uint32_t)(member - &g_array_index(roster->slots, struct member, 0));
}

struct member *roster_find(const struct roster *roster, uint64_t id_hash);

/* The lowest. */
uint32_t roster_free_slot(struct roster *roster);

/* The slot must be free. */
struct member *roster_add(struct roster *roster, uint32_t slot, struct member member);

void roster_remove(struct roster *roster, struct member *member);
