/* Every line has a bound of its own, so the text is fitted by leaving out whole alerts:
 *
 *     [HIGH] 3 alerts for gateway: ssh-brute-force, root-login
 *
 *     HIGH ssh-brute-force: source.ip=203.0.113.7
 *     16 events on gateway, 2030-01-31 11:03:39 to 11:04:45 UTC
 *     Sample: Failed password for root from 203.0.113.7 port 4022 ssh2
 *     Alert 3a-52-9d2a295f81
 *
 *     In all: 2 HIGH ssh-brute-force, 1 LOW root-login
 *     2 more alerts are not shown. To see all: detent alert list
 */
#include "delivery/notice.h"

#include "base/json_read.h"
#include "base/text.h"
#include "base/timestamp.h"

#include <inttypes.h>

enum {
    TREE_DEPTH = 4, /* down to the fields of an alert's event */

    /* After escaping. */
    WORD_BYTES_MAX = 80,
    SAMPLE_BYTES_MAX = 400,
    MEMBERS_BYTES_MAX = 220,
    FOOTER_BYTES_MAX = 100,
    TALLY_BYTES_MAX = 300,

    SUBJECT_RULES_MAX = 2,
};

/* Those that have a place in the wording. */
static const char *const notification_members[] = { "id",           "channel",    "kind",
                                                    "count",        "created_at", "first_seen",
                                                    "last_seen",    "merged",     "resolves",
                                                    "fallback_for", NULL };
static const char *const alert_members[] = { "id",        "rule",       "severity",
                                             "status",    "count",      "first_seen",
                                             "last_seen", "created_at", NULL };

/* Alerts that would read the same but for their ids, counts and times. */
struct entry {
    enum severity severity;
    const char *id; /* of the first */
    const char *rule;
    const char *group;
    const char *device;
    const char *sample;
    const char *others;
    const char *status; /* who has answered it; "" if it is open */
    int64_t alert_count;
    int64_t event_count;
    int64_t first_ms; /* 0 if it is not known */
    int64_t last_ms;
};

struct draft {
    struct arena *arena;
    struct notice_style style;
    GArray *entries;
    const struct json *root;
    int64_t alert_count; /* including those that the notification does not list */
};

static const struct json *first_of(const struct json *container, enum json_type type)
{
    return container && container->type == type ? container->first : NULL;
}

/* Valid UTF-8; "" for a value that is missing or null. */
static const char *text_of(const struct draft *draft, const struct json *value)
{
    if (!value || value->type == JSON_NULL)
        return "";
    return text_repair(draft->arena, value->type == JSON_STRING ? value->string : value->raw,
                       4 * KIB);
}

static const char *show(const struct draft *draft, const struct json *value, size_t bytes_max)
{
    g_autoptr(GString) out = g_string_new(NULL);
    defang_append(out, text_of(draft, value), bytes_max, draft->style.escape);
    return arena_text(draft->arena, out->str);
}

static int64_t count_of(const struct json *object)
{
    const struct json *value = json_member(object, "count");
    int64_t count = 0;
    return value && json_get_integer(value, &count) ? CLAMP(count, 1, INT64_C(1) << 48) : 1;
}

static int64_t time_of(const struct draft *draft, const struct json *object, const char *name)
{
    int64_t time_ms = 0;
    return timestamp_parse(text_of(draft, json_member(object, name)), NULL, &time_ms) ? time_ms : 0;
}

static bool is_other(const struct json *member, const char *const *known)
{
    return member->type != JSON_OBJECT && member->type != JSON_ARRAY &&
           !g_strv_contains(known, member->name.data);
}

/* As "a=1, b=2". With `known`, only the plain values that it does not name. */
static const char *show_members(const struct draft *draft, const struct json *object,
                                const char *const *known)
{
    g_autoptr(GString) out = g_string_new(NULL);
    for (const struct json *each = first_of(object, JSON_OBJECT); each; each = each->next) {
        const char *value = show(draft, each, WORD_BYTES_MAX);
        if (!*value || (known && !is_other(each, known)))
            continue;

        size_t kept_bytes = out->len;
        g_string_append(out, kept_bytes > 0 ? ", " : "");
        defang_append_line(out, text_repair(draft->arena, each->name, KIB), WORD_BYTES_MAX,
                           draft->style.escape);
        g_string_append_printf(out, "=%s", value);
        if (out->len > MEMBERS_BYTES_MAX) {
            g_string_append(g_string_truncate(out, kept_bytes), ", …");
            break;
        }
    }
    return arena_text(draft->arena, out->str);
}

static const char *show_status(const struct draft *draft, const struct json *alert)
{
    const struct json *resolved = json_member(alert, "resolved");
    const struct json *remark = resolved ? resolved : json_member(alert, "acknowledged");
    return remark ? arena_printf(draft->arena, "%s by %s", resolved ? "Resolved" : "Acknowledged",
                                 show(draft, json_member(remark, "by"), WORD_BYTES_MAX))
                  : "";
}

static struct entry read_alert(const struct draft *draft, const struct json *alert)
{
    unsigned severity = 0;
    if (!text_choose(text_of(draft, json_member(alert, "severity")), severity_names, &severity))
        severity = SEVERITY_MEDIUM;

    const struct json *logged = draft->style.is_summary ? NULL : alert;
    const struct json *event = json_member(logged, "event");
    return (struct entry){
        .severity = severity,
        .id = show(draft, json_member(alert, "id"), WORD_BYTES_MAX),
        .rule = show(draft, json_member(alert, "rule"), WORD_BYTES_MAX),
        .group = show_members(draft, json_member(logged, "group"), NULL),
        .device = show(draft, json_member(event, "device.id"), WORD_BYTES_MAX),
        .sample = show(draft, json_member(event, "message"), SAMPLE_BYTES_MAX),
        .others = show_members(draft, logged, alert_members),
        .status = show_status(draft, logged),
        .alert_count = 1,
        .event_count = count_of(alert),
        .first_ms = time_of(draft, alert, "first_seen"),
        .last_ms = time_of(draft, alert, "last_seen"),
    };
}

static bool reads_the_same(const struct entry *one, const struct entry *other)
{
    return one->severity == other->severity && g_str_equal(one->rule, other->rule) &&
           g_str_equal(one->group, other->group) && g_str_equal(one->device, other->device) &&
           g_str_equal(one->sample, other->sample) && g_str_equal(one->others, other->others) &&
           g_str_equal(one->status, other->status);
}

static struct entry *entry_at(const struct draft *draft, guint index)
{
    return &g_array_index(draft->entries, struct entry, index);
}

static void add_alert(const struct draft *draft, struct entry added)
{
    for (guint i = 0; i < draft->entries->len; i++) {
        struct entry *entry = entry_at(draft, i);
        if (reads_the_same(entry, &added)) {
            entry->alert_count++;
            entry->event_count += added.event_count;
            entry->first_ms = MIN(entry->first_ms, added.first_ms);
            entry->last_ms = MAX(entry->last_ms, added.last_ms);
            return;
        }
    }
    g_array_append_val(draft->entries, added);
}

static int compare_worst_first(const void *one, const void *other)
{
    const struct entry *left = one;
    const struct entry *right = other;
    if (left->severity != right->severity)
        return (int)right->severity - (int)left->severity;
    return (right->event_count > left->event_count) - (right->event_count < left->event_count);
}

static void append_severity(GString *out, enum severity severity)
{
    for (const char *letter = severity_names[severity]; *letter; letter++)
        g_string_append_c(out, g_ascii_toupper(*letter));
}

static void append_count(GString *out, int64_t count, const char *noun)
{
    g_string_append_printf(out, "%" PRId64 " %s%s", count, noun, count == 1 ? "" : "s");
}

static void append_if_any(GString *out, const char *lead, const char *text)
{
    if (*text)
        g_string_append_printf(out, "%s%s", lead, text);
}

static void append_rules(GString *out, const struct draft *draft)
{
    const struct json *summary = json_member(draft->root, "summary");
    const char **rules = ARENA_NEW(draft->arena, const char *,
                                   draft->entries->len + (summary ? summary->count : 0) + 1);
    int64_t count = 0;
    for (guint i = 0; i < draft->entries->len; i++)
        if (*entry_at(draft, i)->rule && !g_strv_contains(rules, entry_at(draft, i)->rule))
            rules[count++] = entry_at(draft, i)->rule;
    for (const struct json *line = first_of(summary, JSON_ARRAY); line; line = line->next) {
        const char *rule = show(draft, json_member(line, "rule"), WORD_BYTES_MAX);
        if (!g_strv_contains(rules, rule))
            rules[count++] = rule;
    }

    for (int64_t i = 0; i < MIN(count, SUBJECT_RULES_MAX); i++)
        append_if_any(out, i == 0 ? ": " : ", ", rules[i]);
    if (count > SUBJECT_RULES_MAX)
        append_count(g_string_append(out, " and "), count - SUBJECT_RULES_MAX, "other rule");
}

/* A digest is most often a device's, whose name needs no label. */
static const char *show_digest(const struct draft *draft, const struct json *group)
{
    const struct json *device = json_member(group, "device.id");
    return device && group->count == 1 ? show(draft, device, WORD_BYTES_MAX)
                                       : show_members(draft, group, NULL);
}

static bool is_of_kind(const struct draft *draft, const char *kind)
{
    return g_str_equal(text_of(draft, json_member(draft->root, "kind")), kind);
}

static void append_subject(GString *out, const struct draft *draft, enum severity severity,
                           const struct json *group)
{
    if (is_of_kind(draft, "resolved"))
        g_string_append(out, "[RESOLVED");
    else
        append_severity(g_string_append_c(out, '['), severity);
    append_count(g_string_append(out, "] "), draft->alert_count,
                 is_of_kind(draft, "escalated") ? "unacknowledged alert" : "alert");
    if (!draft->style.is_summary)
        append_if_any(out, " for ", show_digest(draft, group));
    append_rules(out, draft);
}

static void append_span(GString *out, int64_t first_ms, int64_t last_ms)
{
    const int date_bytes = (int)strlen("1970-01-01");
    struct timestamp_text first = timestamp_format(first_ms);
    struct timestamp_text last = timestamp_format(last_ms);
    g_string_append_printf(out, ", %.*s %.8s", date_bytes, first.text, first.text + date_bytes + 1);
    if (last_ms / 1000 > first_ms / 1000) {
        g_string_append(out, " to");
        if (strncmp(first.text, last.text, (size_t)date_bytes) != 0)
            g_string_append_printf(out, " %.*s", date_bytes, last.text);
        g_string_append_printf(out, " %.8s", last.text + date_bytes + 1);
    }
    g_string_append(out, " UTC");
}

/* No line starts with a log's text, which so cannot pass for another alert. */
static void append_entry(GString *out, const struct entry *entry)
{
    append_severity(g_string_append(out, "\n\n"), entry->severity);
    append_if_any(out, " ", entry->rule);
    append_if_any(out, ": ", entry->group);

    append_count(g_string_append_c(out, '\n'), entry->event_count, "event");
    append_if_any(out, " on ", entry->device);
    if (entry->first_ms > 0)
        append_span(out, entry->first_ms, entry->last_ms);

    append_if_any(out, "\nSample: ", entry->sample);
    append_if_any(out, "\n", *entry->status ? entry->status : entry->others);
    append_if_any(out, "\nAlert ", entry->id);
    if (entry->alert_count > 1)
        g_string_append_printf(out, " and %" PRId64 " more like it", entry->alert_count - 1);
}

/* A line such as "In all: 90 HIGH port-scan, 7 LOW ping", from one of the notification's tallies.
 */
static void append_tally(GString *out, const struct draft *draft, const char *member,
                         const char *lead, const char *noun)
{
    size_t start_bytes = out->len;
    for (const struct json *line = first_of(json_member(draft->root, member), JSON_ARRAY); line;
         line = line->next, lead = ", ") {
        size_t kept_bytes = out->len;
        unsigned severity = 0;
        g_string_append_printf(out, "%s%" PRId64, lead, count_of(line));
        if (text_choose(text_of(draft, json_member(line, "severity")), severity_names, &severity))
            append_severity(g_string_append_c(out, ' '), severity);
        else
            g_string_append(out, " from");
        append_if_any(out, " ", show(draft, json_member(line, noun), WORD_BYTES_MAX));
        if (out->len - start_bytes > TALLY_BYTES_MAX) {
            g_string_append(g_string_truncate(out, kept_bytes), ", …");
            return;
        }
    }
}

/* If alerts are left out, the tallies take the room of all but the first that is shown. */
static void append_entries(GString *out, const struct draft *draft)
{
    g_autoptr(GString) tallies = g_string_new(NULL);
    append_tally(tallies, draft, "summary", "\nIn all: ", "rule");
    if (!draft->style.is_summary)
        append_tally(tallies, draft, "top_sources", "\nMost: ", "source");

    int64_t left_count = draft->alert_count;
    for (guint i = 0; i < draft->entries->len; i++) {
        size_t kept_bytes = out->len;
        append_entry(out, entry_at(draft, i));
        bool needs_tallies = i > 0 && entry_at(draft, i)->alert_count < left_count;
        if (out->len + FOOTER_BYTES_MAX + (needs_tallies ? tallies->len : 0) >
            draft->style.text_bytes_max) {
            g_string_truncate(out, kept_bytes);
            break;
        }
        left_count -= entry_at(draft, i)->alert_count;
    }
    if (left_count == 0)
        return;

    g_string_append_c(out, '\n');
    if (out->len + tallies->len + FOOTER_BYTES_MAX <= draft->style.text_bytes_max)
        g_string_append(out, tallies->str);
    append_count(g_string_append_c(out, '\n'), left_count, "more alert");
    g_string_append_printf(out, " %s not shown. To see all: detent alert list",
                           left_count == 1 ? "is" : "are");
}

/* One line on why the notification is as it is, or "". */
static const char *explain(const struct draft *draft)
{
    const char *failed = show(draft, json_member(draft->root, "fallback_for"), WORD_BYTES_MAX);
    if (draft->style.is_summary)
        return "The service refused the text from the logs, so it is left out.";
    if (*failed)
        return arena_printf(draft->arena, "This was meant for channel %s, which failed.", failed);
    if (g_str_equal(text_of(draft, json_member(draft->root, "merged")), "true"))
        return "Several digests were merged, since the channel had fallen behind.";
    return show_members(draft, draft->root, notification_members);
}

struct notice notice_make(struct arena *arena, struct bytes notification, struct notice_style style)
{
    g_assert(style.text_bytes_max >= NOTICE_TEXT_BYTES_MIN);
    const struct json *root = json_parse_envelope(arena, notification, TREE_DEPTH, NULL);
    g_autoptr(GArray) entries = g_array_new(false, false, sizeof(struct entry));
    struct draft draft = { arena, style, entries, root };
    for (const struct json *alert = first_of(json_member(root, "alerts"), JSON_ARRAY); alert;
         alert = alert->next, draft.alert_count++)
        add_alert(&draft, read_alert(&draft, alert));
    draft.alert_count = MAX(draft.alert_count, count_of(root));
    g_array_sort(entries, compare_worst_first);

    const struct entry *worst = entries->len > 0 ? entry_at(&draft, 0) : NULL;
    struct notice notice = {
        .device = worst && *worst->device ? worst->device : NULL,
        .severity = worst ? worst->severity : SEVERITY_MEDIUM,
        .created_ms = time_of(&draft, root, "created_at"),
        .resolves = text_of(&draft, json_member(root, "resolves")),
    };
    g_autoptr(GString) out = g_string_new(NULL);
    append_subject(out, &draft, notice.severity, json_member(root, "group"));
    notice.subject = arena_text(arena, out->str);

    append_if_any(out, "\n", explain(&draft));
    append_entries(out, &draft);
    notice.text = arena_text(arena, out->str);
    return notice;
}
