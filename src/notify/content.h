/* What a notification says, while alerts are added to it. However many there are, its size has a
 * bound: the list keeps the most severe, and the others are counted. */
#pragma once

#include "alerts/settings.h"
#include "base/json_read.h"

enum {
    CONTENT_LISTED_ALERTS_MAX = 100,
    CONTENT_LISTED_BYTES_MAX = 512 * KIB, /* the alert that crosses this is the last */
    CONTENT_RULES_MAX = 100,
    CONTENT_SOURCES_MAX = 10,
};

struct content {
    struct arena arena;
    int64_t count;
    const char *group_fields; /* NULL while it is empty; {} for several groups */
    bool is_merged;
    const char *resolves;   /* the id of a notification whose alerts are all resolved; or NULL */
    const char *first_seen; /* as the API writes times, which then sort as text */
    const char *last_seen;
    GHashTable *rules[SEVERITY_CRITICAL + 1]; /* counts, by name */
    GHashTable *sources;                      /* counts, by address or device */
    GArray *listed;
    size_t listed_bytes;
    enum severity listed_floor; /* no listed alert is less severe */
};

void content_init(struct content *content);
void content_deinit(struct content *content);

/* `alert` is its JSON, which must outlast the content. */
void content_add_alert(struct content *content, const char *group_fields, const char *alert);

/* Adds an object that has content_to_json's members, and outlasts the content. */
void content_add_written(struct content *content, const char *written);

/* An object. The content must not be empty. The caller frees the result. */
GString *content_to_json(const struct content *content);
