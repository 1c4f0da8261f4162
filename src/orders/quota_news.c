#include "orders/quota_news.h"

static void *state_new(const void *listener)
{
    return g_memdup2(listener, sizeof(struct quota_listener));
}

static void forget(G_GNUC_UNUSED void *state, G_GNUC_UNUSED shard_set shards)
{
}

const struct feature quota_news_feature = {
    .tables = (const struct table *const[]){ NULL },
    .messages = (const struct message_type *const[]){ NULL },
    .state_new = state_new,
    .state_free = g_free,
    .forget = forget,
};

struct quota_level quota_level_of(const struct quota *quota)
{
    return (struct quota_level){ MAX(quota->capacity - quota->used, 0), quota->locks_end_ms };
}

void quota_news_tell(struct batch *batch, const char *name, struct quota_level level)
{
    const struct quota_listener *listener = batch_find_state(batch, &quota_news_feature);
    if (!listener)
        return;

    size_t size = strlen(name) + 1;
    struct quota_news *news = g_malloc0(sizeof *news + size);
    news->request.on_answer = listener->on_news;
    news->request.sender = listener->sender;
    news->level = level;
    memcpy(news->name, name, size);
    batch_answer(batch, &news->request, STATUS_OK);
}

void quota_news_free(struct quota_news *news)
{
    answer_deinit(&news->request.answer);
    g_free(news);
}
