#include "alerts/digest.h"

#include "alerts/feature.h"

static const struct column digest_columns[] = {
    ROW_COLUMNS,
    COLUMN(struct digest, channel, COLUMN_TEXT, .is_key = true),
    COLUMN(struct digest, group_fields, COLUMN_TEXT, .is_key = true),
    COLUMN(struct digest, pace, COLUMN_TEXT, .is_key = true),
    COLUMN(struct digest, due_ms, COLUMN_TIME),
    COLUMN(struct digest, count, COLUMN_INTEGER),
    COLUMN(struct digest, listed_count, COLUMN_INTEGER),
    COLUMN(struct digest, listed_bytes, COLUMN_INTEGER),
    COLUMN(struct digest, entries, COLUMN_BYTES),
};

const struct table digest_table = {
    .name = "digests",
    TABLE_SHAPE(struct digest, digest_columns),
    .is_loaded = true,
    .expires = true,
};

static const struct column entry_columns[] = {
    ROW_COLUMNS,
    COLUMN(struct digest_entry, alert, COLUMN_TEXT),
};

const struct table digest_entry_table = {
    .name = "digest_entries",
    TABLE_SHAPE(struct digest_entry, entry_columns),
};

struct channel digest_timing(const struct batch *batch, const struct digest *digest)
{
    const struct channel *channel =
        alert_settings_channel(alerts_of(batch)->settings, digest->channel);
    return channel && g_str_equal(digest->pace, DIGEST_PACE_USUAL) ? *channel
                                                                   : (struct channel){ 0 };
}
