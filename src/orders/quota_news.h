/* Tells a listener outside the engine how quotas stand, for a gate that keeps a copy.
 *
 * News leaves the engine as an answered request that nobody sent. So it waits for the commit, comes
 * in order with the answers of its batch, and is refused if that fails. */
#pragma once

#include "orders/quota.h"

enum {
    /* A slot is on its way back, so the next claim may find more than the last commit shows. */
    REMAINING_UNKNOWN = -1
};

struct quota_level {
    int64_t remaining;
    int64_t locks_end_ms; /* no user is locked out of the quota past this */
};

struct quota_news {
    struct request request;
    struct quota_level level;
    char name[];
};

struct quota_listener {
    void (*on_news)(struct request *request); /* owns the news, and frees it */
    void *sender;
};

/* Its settings are a struct quota_listener. An engine without this feature makes no news. */
extern const struct feature quota_news_feature;

struct quota_level quota_level_of(const struct quota *quota);

/* Must follow each change of what remains. */
void quota_news_tell(struct batch *batch, const char *name, struct quota_level level);

void quota_news_free(struct quota_news *news);
