/* Counts the situations that runs get into. A check proves nothing about a situation that never
 * arose, so a set of seeds can be required to reach them all. */
#pragma once

#include <stdbool.h>

/* The linker gathers the names in one section, so those that are never reached are known too. */
#define REACHED(name)                                                                     \
    do {                                                                                  \
        __attribute__((section("situations"), used)) static const char *situation = name; \
        situations_count(&situation);                                                     \
    } while (false)

#define REACHED_IF(condition, name) \
    do {                            \
        if (condition)              \
            REACHED(name);          \
    } while (false)

/* The counts are shared with the processes that are forked after this. */
void situations_init(void);

void situations_count(const char **situation);

/* Prints the counts, and gives how many of them are zero. */
int situations_print(void);
