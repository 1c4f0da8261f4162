#include "events/event_enrich.h"

#include "base/timestamp.h"
#include "events/address.h"
#include "events/scan.h"
#include "events/sshd.h"

static const struct decoder {
    const char *program;
    void (*decode)(struct event_draft *draft, const char *message);
} decoders[] = {
    { "sshd", sshd_decode },
    { "sshd-session", sshd_decode }, /* since OpenSSH 9.8 */
    { "sshd-auth", sshd_decode },    /* since 10.0 */
};

static void set_text(struct event_draft *draft, const char *name, const char *text)
{
    event_draft_set(draft, (struct event_field){ name, arena_text(&draft->arena, text) });
}

/* rsyslog folds a run of equal messages into one, which would hide them from a threshold. */
static void unwrap_repeats(struct event_draft *draft)
{
    const char *rest = event_get(&draft->event, "message");
    int64_t count = 0;
    if (!(rest && scan_literal(&rest, "message repeated ") &&
          scan_number(&rest, 1, SCAN_DIGITS_MAX, &count) && scan_literal(&rest, " times: [") &&
          g_str_has_suffix(rest, "]")))
        return;

    char *inner = arena_copy(&draft->arena, (struct bytes){ rest, strlen(rest) - 1 });
    event_draft_set(draft, (struct event_field){ "message", g_strstrip(inner) });
    if (!event_get(&draft->event, "event.weight")) {
        draft->event.weight = CLAMP(count, 1, EVENT_WEIGHT_MAX);
        event_draft_offer_count(draft, "event.weight", draft->event.weight);
    }
}

static void decode(struct event_draft *draft)
{
    const char *program = event_get(&draft->event, "process.name");
    const char *message = event_get(&draft->event, "message");
    /* A decoder trusts the end of a message, and whoever pads one chooses where it is cut. */
    if (!program || !message || event_get(&draft->event, "log.truncated"))
        return;

    for (size_t i = 0; i < G_N_ELEMENTS(decoders); i++)
        if (g_str_equal(program, decoders[i].program))
            decoders[i].decode(draft, message);
}

/* One address has many spellings, and would else be counted as many sources. */
static void settle_source(struct event_draft *draft)
{
    const char *text = event_get(&draft->event, "source.ip");
    if (!text)
        text = event_get(&draft->event, "source.address");

    struct address address;
    if (text && address_parse(bytes_of(text), &address))
        set_text(draft, "source.ip", address_format(&address).text);
}

static void settle_device(struct event_draft *draft, const char *sender)
{
    const char *host = event_get(&draft->event, "host.name");
    const char *device = host && *host ? host : sender;
    if (device)
        event_draft_offer(draft, "device.id", device);
}

void event_enrich(struct event_draft *draft, const char *sender)
{
    unwrap_repeats(draft);
    decode(draft);
    settle_source(draft);
    settle_device(draft, sender);
    set_text(draft, "@timestamp", timestamp_format(draft->event.time_ms).text);
}
