/* Reads one entry of `channels`, and gives it the queue that delivers its notifications. */
#include "server/config_sections.h"

#include "alerts/channel_queue.h"
#include "delivery/delivery.h"
#include "server/config_channel_kinds.h"

struct channel_entry {
    struct channel channel;
    struct queue_settings queue;
    struct endpoint endpoint;
};

static const struct channel channel_default = {
    .by = (const char *const[]){ "device.id", NULL },
    .wait_ms = 30 * SECOND_MS,
    .every_ms = 5 * MINUTE_MS,
    .fallback.after_ms = 5 * MINUTE_MS,
};

static const struct setting digest_table[] = {
    { "by", &setting_fields, offsetof(struct channel, by),
      "alerts that agree in these fields share a notification" },
    { "wait", &setting_duration, offsetof(struct channel, wait_ms),
      "how long a group's first alert waits for others", .min = 0, .max = 30 * DAY_MS },
    { "every", &setting_duration, offsetof(struct channel, every_ms),
      "the least time between a group's notifications", .min = 0, .max = 30 * DAY_MS },
    { 0 },
};

#define KIND(name, type, table, help)                                                     \
    {                                                                                     \
        name, &(type), offsetof(struct channel_entry, endpoint), help, .members = (table) \
    }

const struct setting config_channel_table[] = {
    KIND("webhook", config_webhook, config_webhook_table, "posts each notification as JSON"),
    KIND("smtp", config_mail, config_mail_table, "sends mail"),
    KIND("slack", config_service, config_hook_table, "a Slack incoming webhook"),
    KIND("dingtalk", config_service, config_robot_table, "a DingTalk custom robot"),
    KIND("wecom", config_service, config_hook_table, "a WeCom group robot"),
    KIND("feishu", config_service, config_robot_table, "a Feishu or Lark custom bot"),
    KIND("telegram", config_service, config_telegram_table, "a Telegram bot"),
    KIND("pagerduty", config_service, config_pagerduty_table, "a PagerDuty integration"),
    { "timeout", &setting_duration, offsetof(struct channel_entry, queue.timeout_ms),
      "the time for one call", .min = 1, .max = TASK_LEASE_MS_MAX },
    { "rate", &setting_section, offsetof(struct channel_entry, queue.rate), "a limit on calls",
      .members = config_rate_table },
    { "digest", &setting_section, offsetof(struct channel_entry, channel),
      "how alerts are gathered into notifications", .members = digest_table },
    { "fallback", &config_fallback, offsetof(struct channel_entry, channel.fallback),
      "where notifications go that this channel fails to take", .members = config_fallback_table },
    { "escalate", &setting_section, offsetof(struct channel_entry, channel.escalation),
      "who is told of alerts that nobody acknowledges", .members = config_escalate_table },
    { "resolutions", &setting_boolean, offsetof(struct channel_entry, channel.hears_resolutions),
      "whether it is also told when alerts are resolved" },
    { 0 },
};

static bool check_one_kind(const struct config_value *channel)
{
    g_autoptr(GString) kinds = g_string_new(NULL);
    const char *chosen = NULL;
    for (const struct setting *row = config_channel_table; row->name; row++) {
        if (row->offset != offsetof(struct channel_entry, endpoint))
            continue;

        struct config_value kind = config_value_member(channel, row->name);
        if (kind.node && chosen)
            return config_value_refuse(&kind, "a channel is of one kind; leave out this or %s",
                                       chosen);
        if (kind.node)
            chosen = row->name;
        g_string_append_printf(kinds, "%s%s", kinds->len > 0 ? ", " : "", row->name);
    }
    return chosen || config_value_refuse(channel, "needs one of %s", kinds->str);
}

static void suit_queue_to_kind(const struct config_value *channel, const struct delivery_kind *kind,
                               struct queue_settings *queue)
{
    if (!config_value_member(channel, "rate").node)
        queue->rate = kind->rate;

    /* One at a time, so that no call is under way when a service asks for a pause. */
    if (kind != &delivery_webhook)
        queue->concurrency = 1;

    /* A mail server may scan a message before it answers, and then a retry would be a repeat. */
    if (kind == &delivery_mail && !config_value_member(channel, "timeout").node)
        queue->timeout_ms = MINUTE_MS;
}

bool config_add_channel(const struct config_value *value)
{
    struct config *config = value->reading->config;
    struct channel_entry *entry = ARENA_NEW(&config->arena, struct channel_entry, 1);
    *entry = (struct channel_entry){ .channel = channel_default, .queue = channel_queue_default };
    entry->channel.name = arena_text(&config->arena, value->key);
    if (!setting_read_table(config_channel_table, value, entry) || !check_one_kind(value))
        return false;
    suit_queue_to_kind(value, entry->endpoint.kind, &entry->queue);
    entry->channel.resolves_whole = entry->endpoint.kind->has_incidents;
    if (!config_value_member(value, "resolutions").node)
        entry->channel.hears_resolutions = entry->endpoint.kind->has_incidents;

    char *queue_name = (char *)channel_queue_name(&config->arena, entry->channel.name);
    g_hash_table_insert(config->tasks.queues, queue_name, &entry->queue);
    g_hash_table_insert(config->endpoints, queue_name, &entry->endpoint);
    g_ptr_array_add(config->alerts.channels, &entry->channel);
    return true;
}
