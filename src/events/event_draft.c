#include "events/event_draft.h"

void event_draft_begin(struct event_draft *draft, int64_t time_ms)
{
    arena_reset(&draft->arena);
    draft->event = (struct event){ .time_ms = time_ms, .weight = 1, .fields = draft->fields };
}

void event_draft_deinit(struct event_draft *draft)
{
    arena_deinit(&draft->arena);
}

struct event_field *event_draft_add(struct event_draft *draft, struct event_field field)
{
    g_assert(draft->event.field_count < EVENT_DRAFT_FIELDS_MAX);

    struct event_field *added = &draft->fields[draft->event.field_count++];
    *added = field;
    return added;
}

void event_draft_set(struct event_draft *draft, struct event_field field)
{
    struct event_field *known = event_find(&draft->event, field.name);
    if (known)
        *known = field;
    else
        event_draft_add(draft, field);
}

static void offer(struct event_draft *draft, struct event_field field)
{
    struct event_field *known = event_find(&draft->event, field.name);
    if (!known)
        event_draft_add(draft, field);
    else if (!event_get(&draft->event, field.name))
        *known = field;
}

void event_draft_offer(struct event_draft *draft, const char *name, const char *text)
{
    offer(draft, (struct event_field){ name, text });
}

void event_draft_offer_copy(struct event_draft *draft, const char *name, struct bytes text)
{
    event_draft_offer(draft, name, arena_copy(&draft->arena, text));
}

/* Most lines have two, and printf would take as long over them as we do over all the rest. */
void event_draft_offer_count(struct event_draft *draft, const char *name, int64_t count)
{
    g_assert(count >= 0);

    size_t size = sizeof "9223372036854775807";
    char *digits = ARENA_NEW(&draft->arena, char, size) + size - 1;
    do {
        *--digits = (char)('0' + count % 10);
        count /= 10;
    } while (count > 0);
    offer(draft, (struct event_field){ name, digits, .is_literal = true });
}
