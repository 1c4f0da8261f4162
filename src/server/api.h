/* The handlers of the routes. Each ends its call, at once or later. */
#pragma once

#include "server/call.h"

void api_task_create(struct call *call);
void api_task_get(struct call *call);
void api_task_cancel(struct call *call);
void api_task_retry(struct call *call);
void api_queue_get(struct call *call);

void api_lease(struct call *call);
void api_complete(struct call *call);
void api_fail(struct call *call);
void api_extend(struct call *call);

void api_events_post(struct call *call);
void api_alerts_list(struct call *call);

void api_health(struct call *call);
void api_ready(struct call *call);
void api_metrics(struct call *call);
