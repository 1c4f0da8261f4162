#include "base/lines.h"

static const char *find_line_feed(struct bytes text)
{
    const char *found = text.length > 0 ? memchr(text.data, '\n', text.length) : NULL;
    return found ? found : text.data + text.length;
}

struct lines lines_of(struct bytes text)
{
    return (struct lines){ .rest = text, .line_feed = find_line_feed(text) };
}

bool lines_take_finished(struct lines *lines, struct bytes *line)
{
    if (lines->rest.length == 0)
        return false;

    const char *start = lines->rest.data;
    const char *text_end = start + lines->rest.length;
    const char *end = memchr(start, '\r', (size_t)(lines->line_feed - start));
    if (!end)
        end = lines->line_feed;
    if (end == text_end)
        return false;

    const char *next = end + 1;
    if (next == lines->line_feed && next < text_end)
        next++;
    *line = (struct bytes){ start, (size_t)(end - start) };
    lines->rest = (struct bytes){ next, (size_t)(text_end - next) };
    if (next > lines->line_feed)
        lines->line_feed = find_line_feed(lines->rest);
    return true;
}

bool lines_take(struct lines *lines, struct bytes *line)
{
    if (lines_take_finished(lines, line))
        return true;
    *line = lines->rest;
    lines->rest.length = 0;
    return line->length > 0;
}
