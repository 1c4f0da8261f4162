/* Decides when a channel gets another notification, and whether that merges all that is due. */
#pragma once

#include "notify/outlet.h"

/* When this batch has no other commands left. */
void review_soon(struct batch *batch, struct outlet *outlet);

/* In a later batch, and no later than this. */
void review_at(struct batch *batch, struct outlet *outlet, int64_t time_ms);

/* For a task_settings' `on_own_queue`. */
void review_for_queue(struct batch *batch, const char *queue);
