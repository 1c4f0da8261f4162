#include "cli/scan_output.h"

#include "base/json_write.h"
#include "cli/terminal.h"

#include <stdio.h>

enum {
    HELD_BYTES_MAX = 16 * MIB
};

struct line {
    int64_t first_ms;
    size_t start; /* in the text */
};

struct scan_lines {
    int64_t alert_count;
    GArray *held;
    GString *text; /* the lines, each with a NUL after it */
};

struct scan_lines *scan_lines_new(void)
{
    struct scan_lines *lines = g_new0(struct scan_lines, 1);
    lines->held = g_array_new(false, false, sizeof(struct line));
    lines->text = g_string_new(NULL);
    return lines;
}

static int compare_lines(const void *one, const void *other)
{
    int64_t one_ms = ((const struct line *)one)->first_ms;
    int64_t other_ms = ((const struct line *)other)->first_ms;
    return (one_ms > other_ms) - (one_ms < other_ms);
}

static void print_held(struct scan_lines *lines)
{
    g_array_sort(lines->held, compare_lines);
    for (guint i = 0; i < lines->held->len; i++)
        puts(lines->text->str + g_array_index(lines->held, struct line, i).start);
    g_array_set_size(lines->held, 0);
    g_string_truncate(lines->text, 0);
}

void scan_lines_add(const struct replay_alert *alert, void *context)
{
    struct scan_lines *lines = context;
    g_autofree char *id = g_strdup_printf("%" G_GINT64_FORMAT, ++lines->alert_count);
    g_autoptr(GString) json = g_string_new(NULL);
    json_begin_object(json, NULL);
    json_put_text(json, "id", id);
    json_put_text(json, "rule", alert->rule->name);
    json_put_text(json, "severity", severity_names[alert->rule->severity]);
    json_put_raw(json, "group", alert->group_fields);
    json_put_integer(json, "count", alert->seen.count);
    json_put_time(json, "first_seen", alert->seen.first_ms);
    json_put_time(json, "last_seen", alert->seen.last_ms);
    json_put_raw(json, "event", alert->event);
    json_end_object(json);

    g_array_append_vals(lines->held, &(struct line){ alert->seen.first_ms, lines->text->len }, 1);
    terminal_append_json(lines->text, (struct bytes){ json->str, json->len });
    g_string_append_c(lines->text, '\0');
    if (lines->text->len > HELD_BYTES_MAX)
        print_held(lines);
}

void scan_lines_finish(struct scan_lines *lines)
{
    print_held(lines);
    g_array_unref(lines->held);
    g_string_free(lines->text, true);
    g_free(lines);
}
