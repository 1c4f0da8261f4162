#include "alerts/hits.h"

static void pack_channels(GString *out, const struct rule *rule, const GPtrArray *all_channels)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < all_channels->len; i++) {
        const struct channel *channel = all_channels->pdata[i];
        if (!rule->notify || g_strv_contains(rule->notify, channel->name))
            pack_text(names, channel->name);
    }
    pack_bytes(out, pack_result(names));
}

void hits_pack_head(GString *out, const struct rule *rule, const GPtrArray *all_channels,
                    const char *group_fields)
{
    pack_text(out, rule->name);
    pack_integer(out, rule->severity);
    pack_integer(out, rule->threshold.count);
    pack_integer(out, rule->threshold.within_ms);
    pack_channels(out, rule, all_channels);
    pack_text(out, group_fields);
}

void hit_pack(GString *out, const struct hit *hit)
{
    pack_integer(out, hit->time_ms);
    pack_integer(out, hit->weight);
    pack_text(out, hit->event);
}

struct hit hit_unpack(struct unpack *list)
{
    struct hit hit;
    hit.time_ms = unpack_integer(list);
    hit.weight = unpack_integer(list);
    hit.event = unpack_text(list);
    return hit;
}

void hits_decode(void *command, struct unpack *in)
{
    struct hits *hits = command;
    hits->rule = unpack_text(in);
    hits->severity = (enum severity)unpack_integer(in);
    unpack_require(in, hits->severity <= SEVERITY_CRITICAL);
    hits->threshold.count = unpack_integer(in);
    hits->threshold.within_ms = unpack_integer(in);
    hits->channels = unpack_bytes(in);
    hits->group_fields = unpack_text(in);

    hits->list = in->rest;
    while (in->rest.length > 0)
        hit_unpack(in);
}
