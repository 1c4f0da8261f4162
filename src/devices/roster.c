#include "devices/roster.h"

enum {
    INDEX_SIZE_MIN = 16
};

void roster_init(struct roster *roster)
{
    *roster = (struct roster){
        .slots = g_array_new(false, true, sizeof(struct member)),
        .index = g_new0(uint32_t, INDEX_SIZE_MIN),
        .index_mask = INDEX_SIZE_MIN - 1,
    };
}

void roster_deinit(struct roster *roster)
{
    g_array_unref(roster->slots);
    g_free(roster->index);
}

static uint32_t home_of(const struct roster *roster, uint64_t id_hash)
{
    return (uint32_t)id_hash & roster->index_mask;
}

static uint32_t after(const struct roster *roster, uint32_t place)
{
    return (place + 1) & roster->index_mask;
}

static struct member *indexed_at(const struct roster *roster, uint32_t place)
{
    return &g_array_index(roster->slots, struct member, roster->index[place] - 1);
}

struct member *roster_find(const struct roster *roster, uint64_t id_hash)
{
    for (uint32_t place = home_of(roster, id_hash); roster->index[place];
         place = after(roster, place))
        if (indexed_at(roster, place)->id_hash == id_hash)
            return indexed_at(roster, place);
    return NULL;
}

uint32_t roster_free_slot(struct roster *roster)
{
    if (roster->count == roster->slots->len)
        roster->taken_end = roster->count;
    while (roster_at(roster, roster->taken_end))
        roster->taken_end++;
    return roster->taken_end;
}

static void index_slot(struct roster *roster, uint32_t slot)
{
    uint32_t place = home_of(roster, roster_at(roster, slot)->id_hash);
    while (roster->index[place])
        place = after(roster, place);
    roster->index[place] = slot + 1;
}

static void double_index(struct roster *roster)
{
    g_free(roster->index);
    roster->index_mask = 2 * roster->index_mask + 1;
    roster->index = g_new0(uint32_t, roster->index_mask + 1);
    for (uint32_t slot = 0; slot < roster->slots->len; slot++)
        if (roster_at(roster, slot))
            index_slot(roster, slot);
}

struct member *roster_add(struct roster *roster, uint32_t slot, struct member member)
{
    g_assert(member.number != 0 && !roster_at(roster, slot));
    if (++roster->count > roster->index_mask - roster->index_mask / 4)
        double_index(roster);
    if (slot >= roster->slots->len)
        g_array_set_size(roster->slots, slot + 1);

    g_array_index(roster->slots, struct member, slot) = member;
    index_slot(roster, slot);
    return roster_at(roster, slot);
}

/* A search stops at a gap, so whatever was pushed past this one moves back into it. */
static void close_gap(struct roster *roster, uint32_t gap)
{
    uint32_t mask = roster->index_mask;
    for (uint32_t place = after(roster, gap); roster->index[place]; place = after(roster, place)) {
        uint32_t home = home_of(roster, indexed_at(roster, place)->id_hash);
        if (((place - home) & mask) >= ((place - gap) & mask)) {
            roster->index[gap] = roster->index[place];
            gap = place;
        }
    }
    roster->index[gap] = 0;
}

void roster_remove(struct roster *roster, struct member *member)
{
    uint32_t place = home_of(roster, member->id_hash);
    while (indexed_at(roster, place) != member)
        place = after(roster, place);
    close_gap(roster, place);

    *member = (struct member){ 0 };
    roster->count--;
    roster->taken_end = MIN(roster->taken_end, roster_slot_of(roster, member));
}
