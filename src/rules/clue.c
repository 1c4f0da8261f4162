#include "rules/clue.h"

#include <math.h>

double clues_of_all(const void *parts, size_t count, clue_finder *find, struct clue_search *search)
{
    guint start = search->clues->len;
    double lowest = INFINITY;
    for (size_t i = 0; i < count; i++) {
        guint end = search->clues->len;
        double price = find(parts, i, search);
        if (price >= lowest)
            g_array_set_size(search->clues, end);
        else if (end > start)
            g_array_remove_range(search->clues, start, end - start);
        lowest = MIN(lowest, price);
    }
    return lowest;
}

double clues_of_any(const void *parts, size_t count, clue_finder *find, struct clue_search *search)
{
    double highest = 0;
    for (size_t i = 0; i < count; i++) {
        double price = find(parts, i, search);
        highest = MAX(highest, price);
    }
    return highest;
}

double clue_add(struct clue clue, struct clue_search *search)
{
    g_array_append_val(search->clues, clue);
    return search->price(&clue, search->context);
}
