#include "server/error_page.h"

#include "server/listener.h"

const struct problem problem_malformed = { STATUS_BAD_REQUEST, "MALFORMED_REQUEST" };

/* No answer of ours ends like this. */
static const char page_end[] = "</BODY></HTML>\n";

char *error_page_new(const struct problem *problem, const char *format, ...)
{
    struct answer answer = { 0 };
    va_list arguments;
    va_start(arguments, format);
    answer_problem_va(&answer, problem, format, arguments);
    va_end(arguments);

    char *page = g_strdup_printf("HTTP/1.1 %d %s\r\nContent-Type: application/problem+json\r\n"
                                 "Content-Length: %zu\r\nConnection: close\r\n%s\r\n%s",
                                 answer.status, status_phrase(answer.status), answer.body->len,
                                 answer.status == STATUS_UNAVAILABLE ? "Retry-After: 1\r\n" : "",
                                 answer.body->str);
    answer_deinit(&answer);
    return page;
}

static bool ends_in_html(struct evbuffer *output, size_t added_bytes)
{
    char end[sizeof page_end - 1];
    struct evbuffer_ptr position;
    if (added_bytes < sizeof end)
        return false;

    evbuffer_ptr_set(output, &position, evbuffer_get_length(output) - sizeof end, EVBUFFER_PTR_SET);
    evbuffer_copyout_from(output, &position, end, sizeof end);
    return memcmp(end, page_end, sizeof end) == 0;
}

static char *translate_html(struct evbuffer *output)
{
    static const char too_large[] = "<TITLE>413 ";
    if (evbuffer_search(output, too_large, strlen(too_large), NULL).pos >= 0)
        return error_page_new(&problem_too_large, "The body is larger than %zu MiB.",
                              LISTENER_BODY_BYTES_MAX / MIB);
    return error_page_new(&problem_malformed,
                          "This is no HTTP/1 request with a known method and at most %zu KiB of "
                          "headers.",
                          LISTENER_HEADER_BYTES_MAX / KIB);
}

/* A plain connection keeps the front of its output frozen between writes. One with TLS does not,
 * and would send the same bytes for ever if it were frozen. */
static void empty_output(struct evbuffer *output)
{
    if (evbuffer_drain(output, evbuffer_get_length(output)) == 0)
        return;
    evbuffer_unfreeze(output, true);
    evbuffer_drain(output, evbuffer_get_length(output));
    evbuffer_freeze(output, true);
}

bool error_page_replace(struct evbuffer *output, size_t added_bytes)
{
    if (!ends_in_html(output, added_bytes))
        return false;

    g_autofree char *page = translate_html(output);
    empty_output(output);
    evbuffer_add(output, page, strlen(page));
    return true;
}
