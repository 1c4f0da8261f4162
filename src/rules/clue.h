/* A clue is a piece of text that an event must hold for a rule to match it. Looking for the clues
 * of all rules at once spares a look at each rule. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* In a clue's text, these stand for the two ends of a value. */
enum {
    CLUE_START = '\x02',
    CLUE_END = '\x03',
};

struct clue {
    const char *const *names; /* of the field, as struct rule_field has them; NULL for any field */
    const char *text;         /* UTF-8, in any case */
    bool is_of_address;       /* the value holds the text once it is in canonical form */
};

/* Gathers clues of which an event must hold one. Where there is a choice, it takes the set whose
 * dearest clue is the cheapest. */
struct clue_search {
    GArray *clues; /* of struct clue */
    double (*price)(const struct clue *clue, void *context);
    void *context;
};

/* Adds the clues of one of several parts, and gives the price of the dearest. That is INFINITY if
 * the part can match an event that holds no clue. */
typedef double clue_finder(const void *parts, size_t index, struct clue_search *search);

/* The same for the whole, if all of its parts must match, or else if any one will do. */
double clues_of_all(const void *parts, size_t count, clue_finder *find, struct clue_search *search);
double clues_of_any(const void *parts, size_t count, clue_finder *find, struct clue_search *search);

/* The same for a single clue. */
double clue_add(struct clue clue, struct clue_search *search);
