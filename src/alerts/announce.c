#include "alerts/announce.h"

#include "alerts/feature.h"

void announce(struct batch *batch, struct alert *alert, enum news news, struct bytes channels)
{
    alerts_of(batch)->settings->on_news(batch, alert, news, channels);
}

void announce_status(struct batch *batch, const struct alert *alert, enum alert_status status,
                     const char *by, const char *comment)
{
    g_assert(alert->status < status);
    bool is_resolved = status == ALERT_RESOLVED;
    struct alert *changed = rows_change(&batch->rows, alert);
    changed->status = status;
    *(is_resolved ? &changed->resolved : &changed->acknowledged) =
        (struct alert_remark){ batch->now_ms, arena_text(&batch->arena, by),
                               arena_text(&batch->arena, comment) };
    announce(batch, changed, is_resolved ? NEWS_RESOLVED : NEWS_ACKNOWLEDGED, (struct bytes){ 0 });
}
