/* Carries items from any thread to an event loop, with one wake-up for however many gather. */
#pragma once

#include "base/list.h"

#include <event2/event.h>

struct mailbox;

/* Called on the loop for each item, in the order that they were posted. */
typedef void mailbox_receiver(struct link *item, void *context);

struct mailbox *mailbox_new(struct event_base *loop, mailbox_receiver *receive, void *context);

/* Delivers what is left first. No other thread may be posting. */
void mailbox_free(struct mailbox *mailbox);

void mailbox_post(struct mailbox *mailbox, struct link *item);
