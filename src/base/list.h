/* A circular list whose links live inside its items, so that an item can leave it unaided. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* An item's link is zeroed while it is in no list. A list's own link needs list_init. */
struct link {
    struct link *next;
    struct link *previous;
};

static inline void list_init(struct link *list)
{
    *list = (struct link){ list, list };
}

static inline bool list_is_empty(const struct link *list)
{
    return list->next == list;
}

static inline void list_append(struct link *list, struct link *item)
{
    *item = (struct link){ list, list->previous };
    list->previous->next = item;
    list->previous = item;
}

/* Does nothing to an item that is in no list. */
static inline void list_remove(struct link *item)
{
    if (!item->next)
        return;
    item->previous->next = item->next;
    item->next->previous = item->previous;
    *item = (struct link){ 0 };
}

/* Takes the first item out, or gives NULL. */
static inline struct link *list_pop(struct link *list)
{
    if (list_is_empty(list))
        return NULL;
    struct link *item = list->next;
    list_remove(item);
    return item;
}

/* Moves every item of `source` to the end of `list`. */
static inline void list_append_all(struct link *list, struct link *source)
{
    if (list_is_empty(source))
        return;
    source->next->previous = list->previous;
    list->previous->next = source->next;
    source->previous->next = list;
    list->previous = source->previous;
    list_init(source);
}
