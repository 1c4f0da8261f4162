#include "events/custom_decoder.h"

#include "events/common_fields.h"
#include "events/regex.h"

static void take_fields(const struct custom_decoder *decoder, struct event_draft *draft,
                        const struct regex_group *groups, size_t group_count)
{
    struct event_wrapping before = event_draft_set_aside(draft);
    for (size_t i = 0; i < group_count; i++)
        if (groups[i].text.length > 0)
            common_offer(draft, groups[i].name, arena_copy(&draft->arena, groups[i].text));
    for (size_t i = 0; i < decoder->fixed.field_count; i++)
        common_offer(draft, decoder->fixed.fields[i].name, decoder->fixed.fields[i].value);
    common_settle_addresses(draft);
    event_draft_offer_wrapping(draft, &before);
}

static bool run(const struct custom_decoder *decoder, struct event_draft *draft,
                const char *message)
{
    for (guint i = 0; i < decoder->patterns->len; i++) {
        const struct regex *pattern = decoder->patterns->pdata[i];
        struct regex_group groups[EVENT_DECODED_FIELDS_MAX];
        g_assert(regex_field_count(pattern) <= G_N_ELEMENTS(groups));
        if (regex_find_fields(pattern, message, groups)) {
            take_fields(decoder, draft, groups, regex_field_count(pattern));
            return true;
        }
    }
    return false;
}

bool custom_decoders_run(const GPtrArray *decoders, struct event_draft *draft, const char *program,
                         const char *message)
{
    for (guint i = 0; i < decoders->len; i++) {
        const struct custom_decoder *decoder = decoders->pdata[i];
        if ((!decoder->programs || g_strv_contains(decoder->programs, program)) &&
            run(decoder, draft, message))
            return true;
    }
    return false;
}
