#include "cli/invocation.h"

#include "base/json_write.h"
#include "model/answer.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    /* Someone is waiting, and can ask again. */
    PATIENCE_MS = 5 * SECOND_MS,
    PAGE_ROWS_MAX = 1000,

    /* As deep as any view looks. A payload can have more values than a tree may. */
    RECORD_TREE_DEPTH = 3,
    LIST_TREE_DEPTH = 4,
};

/* NULL if the action has no such argument. */
static const struct argument_value *find_value(const struct invocation *invocation,
                                               const char *field)
{
    for (size_t i = 0; invocation->action->arguments[i].field; i++)
        if (g_str_equal(invocation->action->arguments[i].field, field))
            return &invocation->values[i];
    return NULL;
}

const char *invocation_value(const struct invocation *invocation, const char *field)
{
    const struct argument_value *value = find_value(invocation, field);
    return value ? value->text : NULL;
}

void invocation_set_text(struct invocation *invocation, const char *field, const char *text)
{
    g_autoptr(GString) json = g_string_new(NULL);
    json_put_text(json, NULL, text);
    invocation->values[find_value(invocation, field) - invocation->values] =
        (struct argument_value){ arena_text(&invocation->arena, text),
                                 arena_text(&invocation->arena, json->str) };
}

static void add_parameter(GString *query, const char *name, const char *value)
{
    g_string_append_printf(query, "%c%s=", query->len > 0 ? '&' : '?', name);
    g_string_append_uri_escaped(query, value, NULL, false);
}

/* Gives each argument its place in the request. */
static void place_arguments(const struct invocation *invocation, GString *path, GString *query,
                            GString *body)
{
    json_begin_object(body, NULL);
    for (size_t i = 0; invocation->action->arguments[i].field; i++) {
        const struct argument *argument = &invocation->action->arguments[i];
        const struct argument_value *value = &invocation->values[i];
        if (!value->text || argument->place == PLACE_NONE)
            continue;

        g_autofree char *placeholder = g_strdup_printf("{%s}", argument->field);
        if (strstr(path->str, placeholder)) {
            g_autofree char *segment = g_uri_escape_string(value->text, NULL, false);
            g_string_replace(path, placeholder, segment, 1);
        } else if (argument->place == PLACE_QUERY) {
            add_parameter(query, argument->field, value->text);
        } else {
            json_put_raw(body, argument->field, value->json);
        }
    }
    json_end_object(body);
}

static int exit_status_for(struct client_failure failure)
{
    if (failure.is_transient)
        return EXIT_UNAVAILABLE;
    if (failure.status == STATUS_BAD_REQUEST && *failure.code)
        return EXIT_USAGE;
    return failure.status == STATUS_NOT_FOUND && *failure.code ? EXIT_NOT_FOUND : EXIT_FAILURE;
}

static void tell_failure(struct invocation *invocation, const GError *error)
{
    struct client_failure failure = client_last_failure(invocation->client);
    cli_tell("%s", error->message);
    if (failure.is_in_doubt)
        cli_tell("the request may have taken effect all the same");
    if (failure.status == STATUS_UNAUTHORIZED)
        cli_tell("the token is $DETENT_TOKEN, or else admin.token in the folder that --data names");
    invocation->exit_status = exit_status_for(failure);
}

static bool is_list(const struct action *action)
{
    return action->columns && !action->record;
}

/* For how long the server may hold the request. It is the server that refuses a bad one. */
static int64_t wait_ms_of(const struct invocation *invocation)
{
    const char *wait = invocation_value(invocation, "wait");
    int64_t wait_ms = 0;
    return wait && duration_parse(wait, &wait_ms) ? MIN(wait_ms, DAY_MS)
                                                  : invocation->action->wait_ms;
}

const struct json *invocation_ask(struct invocation *invocation, struct step step)
{
    g_autoptr(GString) path = g_string_new(step.path);
    g_autoptr(GString) query = g_string_new(NULL);
    g_autoptr(GString) body = g_string_new(NULL);
    place_arguments(invocation, path, query, body);
    if (step.before)
        add_parameter(query, "before", step.before);
    if (step.limit > 0)
        add_parameter(query, "limit", arena_printf(&invocation->arena, "%" PRId64, step.limit));

    const struct action *action = invocation->action;
    g_autofree char *key = action->sends_key ? g_uuid_string_random() : NULL;
    struct client_request request = {
        .method = step.method,
        .path = g_string_append(path, query->str)->str,
        .body = { body->str, body->len },
        .idempotency_key = key,
        .is_repeatable = action->is_repeatable,
        .patience_ms = PATIENCE_MS,
        .wait_ms = wait_ms_of(invocation),
        .tree_depth = is_list(action) ? LIST_TREE_DEPTH : RECORD_TREE_DEPTH,
    };
    g_autoptr(GError) error = NULL;
    const struct json *answer = client_ask(invocation->client, &request, &error);
    if (!answer)
        tell_failure(invocation, error);
    return answer;
}

const char *invocation_next(struct invocation *invocation, const struct json *answer)
{
    const struct json *next = view_find(answer, "next");
    return next ? arena_text(&invocation->arena, next->string.data) : NULL;
}

int64_t invocation_count(const struct json *answer, const char *member)
{
    const struct json *value = view_find(answer, member);
    int64_t count = 0;
    return value && json_get_integer(value, &count) ? CLAMP(count, 0, INT32_MAX) : 0;
}

void invocation_show(const struct invocation *invocation, const struct json *answer)
{
    const struct action *action = invocation->action;
    if (invocation->is_json) {
        view_print_json(answer->raw);
        putchar('\n');
        return;
    }
    if (action->note) {
        g_autofree char *note = view_fill(action->note, answer);
        (void)fprintf(stderr, "%s\n", note);
    }
    if (action->sentence) {
        g_autofree char *sentence = view_fill(action->sentence, answer);
        puts(sentence);
    }
    if (action->record)
        view_print_record(action->record, answer);

    const struct json *rows = action->rows ? view_find(answer, action->rows) : NULL;
    if (rows && rows->count > 0) {
        putchar('\n');
        view_print_table(action->columns, rows);
    }
}

/* A list, as it is printed page by page. As JSON it is one answer with the rows of all pages, and
 * is left unclosed if a page fails, so that no reader takes a part for the whole. */
struct printout {
    const struct invocation *invocation;
    struct grid grid;
    int64_t row_count;
};

static void print_row(struct printout *printout, const struct json *row)
{
    const struct action *action = printout->invocation->action;
    if (!printout->invocation->is_json) {
        view_add_row(&printout->grid, action->columns, row);
    } else {
        if (printout->row_count == 0)
            printf("{\"%s\":[", action->rows);
        (void)fputs(printout->row_count == 0 ? "\n" : ",\n", stdout);
        view_print_json(row->raw);
    }
    printout->row_count++;
}

static void print_end(const struct printout *printout)
{
    const char *rows = printout->invocation->action->rows;
    if (printout->row_count == 0 && printout->invocation->is_json)
        printf("{\"%s\":[]}\n", rows);
    else if (printout->row_count == 0)
        (void)fprintf(stderr, "No %s.\n", rows);
    else if (printout->invocation->is_json)
        puts("\n]}");
}

static bool print_pages(struct invocation *invocation, struct printout *printout, int64_t rows_max)
{
    const struct action *action = invocation->action;
    struct step step = { action->method, action->path };
    do {
        if (find_value(invocation, "limit"))
            step.limit = MIN(rows_max - printout->row_count, PAGE_ROWS_MAX);
        const struct json *answer = invocation_ask(invocation, step);
        if (!answer)
            return false;

        const struct json *rows = view_find(answer, action->rows);
        if (!rows || rows->type != JSON_ARRAY) {
            cli_tell("%s did not answer as Detent does", client_url(invocation->client));
            invocation->exit_status = EXIT_FAILURE;
            return false;
        }
        for (const struct json *row = rows->first; row; row = row->next)
            print_row(printout, row);
        step.before = invocation_next(invocation, answer);
    } while (step.before && printout->row_count < rows_max && !ferror(stdout));
    return true;
}

static int run_list(struct invocation *invocation)
{
    const char *limit = invocation_value(invocation, "limit");
    int64_t rows_max = limit ? g_ascii_strtoll(limit, NULL, 10) : INT64_MAX;
    if (rows_max < 1)
        return cli_refuse_usage("--limit: it must be at least 1");

    struct printout printout = { invocation };
    bool is_whole = print_pages(invocation, &printout, rows_max);
    grid_flush(&printout.grid);
    if (is_whole)
        print_end(&printout);
    return invocation->exit_status;
}

int invocation_run(struct invocation *invocation)
{
    const struct action *action = invocation->action;
    if (is_list(action))
        return run_list(invocation);

    const struct json *answer =
        invocation_ask(invocation, (struct step){ action->method, action->path });
    if (answer)
        invocation_show(invocation, answer);
    return invocation->exit_status;
}
