#include "cli/client.h"

#include "base/duration.h"
#include "base/error.h"
#include "base/text.h"

#include <curl/curl.h>
#include <stdio.h>

enum {
    /* Long enough for a restart or a takeover. */
    PATIENCE_MS = 2 * MINUTE_MS,
    /* A server that has never been reached is more likely a wrong address than a restart. */
    FIRST_CONTACT_PATIENCE_MS = 3 * SECOND_MS,

    BACKOFF_MS_MIN = 50,
    BACKOFF_MS_MAX = 2 * SECOND_MS,
    CONNECT_TIMEOUT_MS = 10 * SECOND_MS,
    REQUEST_TIMEOUT_MS = MINUTE_MS,
    ANSWER_BYTES_MAX = MIB,
    DETAIL_BYTES_MAX = 1000,
};

enum {
    STATUS_TOO_MANY_REQUESTS = 429,
    STATUS_BAD_GATEWAY = 502,
    STATUS_GATEWAY_TIMEOUT = 504,
};

struct client {
    CURL *curl;
    char *url; /* without a final slash */
    char *token;
    bool has_reached_server;
    bool is_in_doubt;
    GString *answer;
    struct arena arena; /* of the current request */
};

/* How one attempt ended. */
struct attempt {
    CURLcode result;
    long status;
    int64_t retry_after_ms;
    bool was_sent; /* at least in part */
};

static size_t collect_answer(char *data, size_t size, size_t count, void *context)
{
    GString *answer = context;
    size_t length = size * count;
    if (answer->len + length > ANSWER_BYTES_MAX)
        return 0;
    g_string_append_len(answer, data, (gssize)length);
    return length;
}

/* With a scheme and without a final slash, so that a path can follow. The caller frees it. */
static char *base_url(const char *given, GError **error)
{
    g_autofree char *url = g_strconcat(strstr(given, "://") ? "" : "http://", given, NULL);
    if (!g_regex_match_simple("^https?://[^/?#\\s][^?#\\s]*$", url, G_REGEX_CASELESS | G_REGEX_RAW,
                              0)) {
        error_set(error, "'%s' is not a server's URL, such as http://HOST:PORT", given);
        return NULL;
    }
    return g_strndup(url, strlen(url) - (g_str_has_suffix(url, "/") ? 1 : 0));
}

struct client *client_new(const char *url, const char *token, GError **error)
{
    char *base = base_url(url, error);
    if (!base)
        return NULL;

    struct client *client = g_new(struct client, 1);
    *client = (struct client){ .curl = curl_easy_init(),
                               .url = base,
                               .token = g_strdup(token),
                               .answer = g_string_new(NULL) };
    CURL *curl = client->curl;
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "detent/" DETENT_VERSION);
    /* A proxy that the environment names for the web at large must not get the admin token. */
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_TIMEOUT_MS);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)REQUEST_TIMEOUT_MS);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, collect_answer);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, client->answer);
    return client;
}

void client_free(struct client *client)
{
    curl_easy_cleanup(client->curl);
    arena_deinit(&client->arena);
    g_string_free(client->answer, true);
    g_free(client->token);
    g_free(client->url);
    g_free(client);
}

static struct curl_slist *make_headers(struct client *client, const struct client_request *request)
{
    const char *const lines[] = {
        arena_printf(&client->arena, "Authorization: Bearer %s", client->token),
        arena_printf(&client->arena, "Content-Type: %s", request->content_type),
        arena_printf(&client->arena, "Idempotency-Key: %s", request->idempotency_key),
        "Expect:", /* none, which saves a large body a round trip */
    };
    struct curl_slist *headers = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++)
        headers = curl_slist_append(headers, lines[i]);
    return headers;
}

static struct attempt perform(struct client *client)
{
    g_string_truncate(client->answer, 0);
    struct attempt attempt = { .result = curl_easy_perform(client->curl) };

    curl_off_t retry_after_s = 0;
    long sent_bytes = 0;
    curl_easy_getinfo(client->curl, CURLINFO_RESPONSE_CODE, &attempt.status);
    curl_easy_getinfo(client->curl, CURLINFO_RETRY_AFTER, &retry_after_s);
    curl_easy_getinfo(client->curl, CURLINFO_REQUEST_SIZE, &sent_bytes);
    attempt.retry_after_ms = CLAMP(retry_after_s, 0, DAY_MS / SECOND_MS) * SECOND_MS;
    attempt.was_sent = sent_bytes > 0;
    return attempt;
}

static bool is_worth_repeating(const struct attempt *attempt)
{
    switch (attempt->result) {
    case CURLE_OK:
        /* 503 is the server's own; its neighbours are how a gateway says that it is away. */
        return attempt->status == STATUS_TOO_MANY_REQUESTS ||
               (attempt->status >= STATUS_BAD_GATEWAY && attempt->status <= STATUS_GATEWAY_TIMEOUT);
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
    case CURLE_SSL_CONNECT_ERROR:
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
    case CURLE_GOT_NOTHING:
    case CURLE_PARTIAL_FILE:
    case CURLE_OPERATION_TIMEDOUT:
        return true;
    default:
        return false;
    }
}

/* Only a 4xx says for certain that nothing changed. */
static bool may_have_taken_effect(const struct attempt *attempt)
{
    return attempt->was_sent && attempt->status / 100 != 4;
}

/* NULL unless the answer is a JSON object. */
static const struct json *parse_answer(struct client *client)
{
    struct bytes text = { client->answer->str, client->answer->len };
    const struct json *answer = json_parse(&client->arena, text, JSON_DEPTH_MAX, NULL);
    return answer && answer->type == JSON_OBJECT ? answer : NULL;
}

static const char *problem_part(struct client *client, const struct json *problem, const char *name)
{
    const struct json *part = problem ? json_member(problem, name) : NULL;
    if (!part || part->type != JSON_STRING)
        return NULL;
    return text_repair(&client->arena, part->string, DETAIL_BYTES_MAX);
}

static const char *describe_failure(struct client *client, const struct attempt *attempt)
{
    struct arena *arena = &client->arena;
    if (attempt->result == CURLE_COULDNT_CONNECT)
        return arena_printf(arena, "no server listens at %s", client->url);
    if (attempt->result != CURLE_OK)
        return arena_printf(arena, "no answer from %s: %s", client->url,
                            curl_easy_strerror(attempt->result));

    const struct json *problem = parse_answer(client);
    const char *code = problem_part(client, problem, "code");
    const char *detail = problem_part(client, problem, "detail");
    if (!code || !detail)
        return arena_printf(arena, "%s answered %ld, and not as Detent does", client->url,
                            attempt->status);
    return arena_printf(arena, "the server answered %ld %s: %s", attempt->status, code, detail);
}

static struct attempt perform_with_repeats(struct client *client)
{
    int64_t start_us = g_get_monotonic_time();
    bool has_told = false;
    for (int backoff_ms = BACKOFF_MS_MIN;; backoff_ms = MIN(2 * backoff_ms, BACKOFF_MS_MAX)) {
        struct attempt attempt = perform(client);
        client->has_reached_server |= attempt.was_sent;
        client->is_in_doubt |= may_have_taken_effect(&attempt);

        /* Jitter keeps the senders that a restart cut off from all coming back at once. */
        int64_t wait_ms = attempt.retry_after_ms + g_random_int_range(backoff_ms / 2, backoff_ms);
        int64_t spent_ms = (g_get_monotonic_time() - start_us) / 1000;
        int64_t patience_ms = client->has_reached_server ? PATIENCE_MS : FIRST_CONTACT_PATIENCE_MS;
        if (!is_worth_repeating(&attempt) || spent_ms + wait_ms > patience_ms)
            return attempt;

        if (client->has_reached_server && !has_told) {
            (void)fprintf(stderr, "%s: %s; trying again for up to %s\n", g_get_prgname(),
                          describe_failure(client, &attempt), duration_format(PATIENCE_MS).text);
            has_told = true;
        }
        g_usleep((gulong)wait_ms * 1000);
    }
}

const struct json *client_post(struct client *client, const struct client_request *request,
                               GError **error)
{
    arena_reset(&client->arena);
    client->is_in_doubt = false;

    CURL *curl = client->curl;
    struct curl_slist *headers = make_headers(client, request);
    curl_easy_setopt(curl, CURLOPT_URL,
                     arena_printf(&client->arena, "%s%s", client->url, request->path));
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request->body.data);
    curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body.length);
    struct attempt attempt = perform_with_repeats(client);
    curl_slist_free_all(headers);

    bool is_success = attempt.result == CURLE_OK && attempt.status / 100 == 2;
    const struct json *answer = is_success ? parse_answer(client) : NULL;
    if (!answer)
        error_set(error, "%s", describe_failure(client, &attempt));
    return answer;
}

bool client_is_in_doubt(const struct client *client)
{
    return client->is_in_doubt;
}
