/* A fleet of devices. The tokens go from one workload to the other in a file, one on each line. */
#include "workload.h"

#include "connection.h"
#include "detent.h"
#include "ticker.h"

#include "base/container.h"
#include "base/json_write.h"
#include "base/rng.h"

#include <err.h>
#include <stdlib.h>
#include <unistd.h>

struct run {
    const struct load *load;
    int sent;
    GString *tokens; /* of an enrolment */

    /* Of reports. */
    GPtrArray *shuffled_tokens;
    GString *figures;
    GQueue idle;
    struct event *tick;
    int64_t first_tick_us;
    int64_t ticks;
};

struct client {
    struct connection connection;
    struct run *run;
    int64_t due_us;
};

static struct client *open_clients(struct run *run, connection_reader *on_input)
{
    struct client *clients = g_new0(struct client, (size_t)run->load->connections);
    for (int i = 0; i < run->load->connections; i++) {
        clients[i].run = run;
        connection_open(&clients[i].connection, run->load->loop, run->load->port, on_input);
    }
    return clients;
}

static void enrol_or_close(struct client *client)
{
    if (client->run->sent == client->run->load->count) {
        connection_close(&client->connection);
        return;
    }
    detent_ask_enrol(client->connection.output, client->run->sent++);
    connection_send(&client->connection);
}

static void on_enrolled(struct connection *connection)
{
    struct client *client = CONTAINER_OF(connection, struct client, connection);
    g_autofree char *token = detent_take_enrolled(connection->input);
    if (token) {
        g_string_append_printf(client->run->tokens, "%s\n", token);
        enrol_or_close(client);
    }
}

void workload_enrol(const struct load *load, GString *figures)
{
    g_autoptr(GString) tokens = g_string_new(NULL);
    struct run run = { .load = load, .tokens = tokens };
    g_autofree struct client *clients = open_clients(&run, on_enrolled);
    for (int i = 0; i < load->connections; i++)
        enrol_or_close(&clients[i]);
    event_base_dispatch(load->loop);

    g_autoptr(GError) error = NULL;
    if (!g_file_set_contents(load->token_path, tokens->str, (gssize)tokens->len, &error))
        errx(EXIT_FAILURE, "%s", error->message);
    json_put_integer(figures, "enrolled", run.sent);
}

/* The tick on which the next report is due. */
static int64_t next_tick(const struct run *run)
{
    return (int64_t)run->sent * (G_USEC_PER_SEC / TICK_US) / run->load->rate;
}

/* A report that finds no free connection goes late, and its wait counts as the server's. */
static void send_reports(struct run *run)
{
    const GPtrArray *tokens = run->shuffled_tokens;
    while (run->sent < run->load->count && next_tick(run) < run->ticks && run->idle.length > 0) {
        struct client *client = g_queue_pop_head(&run->idle);
        client->due_us = run->first_tick_us + next_tick(run) * TICK_US;
        detent_ask_report(client->connection.output, tokens->pdata[(guint)run->sent % tokens->len],
                          run->sent);
        run->sent++;
        connection_send(&client->connection);
    }
    if (run->sent < run->load->count)
        return;

    event_del(run->tick);
    for (struct client *client; (client = g_queue_pop_head(&run->idle));)
        connection_close(&client->connection);
}

static void on_tick(evutil_socket_t ticker, G_GNUC_UNUSED short events, void *context)
{
    struct run *run = context;
    run->ticks += ticker_read(ticker);
    send_reports(run);
}

static void on_reported(struct connection *connection)
{
    struct client *client = CONTAINER_OF(connection, struct client, connection);
    if (!detent_take_reported(connection->input))
        return;

    json_put_integer(client->run->figures, NULL, g_get_real_time() - client->due_us);
    g_queue_push_tail(&client->run->idle, client);
    send_reports(client->run);
}

/* In the order of their enrolment, neighbours would share the store's pages. */
static GPtrArray *shuffle_lines(char *text)
{
    GPtrArray *lines = g_ptr_array_new();
    struct rng rng = { 1 };
    for (char *line, *rest = text; (line = strsep(&rest, "\n")) && *line;) {
        int64_t place = rng_between(&rng, 0, lines->len);
        g_ptr_array_add(lines, place < lines->len ? lines->pdata[place] : line);
        lines->pdata[place] = line;
    }
    return lines;
}

void workload_report(const struct load *load, GString *figures)
{
    g_autofree char *text = NULL;
    if (!g_file_get_contents(load->token_path, &text, NULL, NULL) || !*text)
        errx(EXIT_FAILURE, "cannot read tokens from %s", load->token_path);

    g_autoptr(GPtrArray) tokens = shuffle_lines(text);
    struct run run = { .load = load, .shuffled_tokens = tokens, .figures = figures };
    g_autofree struct client *clients = open_clients(&run, on_reported);
    for (int i = 0; i < load->connections; i++)
        g_queue_push_tail(&run.idle, &clients[i]);
    int ticker = ticker_open(&run.first_tick_us);
    run.tick = event_new(load->loop, ticker, EV_READ | EV_PERSIST, on_tick, &run);
    event_add(run.tick, NULL);

    json_begin_array(figures, "answer_us");
    event_base_dispatch(load->loop);
    json_end_array(figures);

    event_free(run.tick);
    close(ticker);
}
