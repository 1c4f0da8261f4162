#include "notify_rig.h"

#include "alerts/respond.h"
#include "base/text.h"
#include "notify/fate.h"
#include "server/lookup.h"

void notify_post(struct rig *rig, const char *message, int device_count, int count)
{
    g_autoptr(GString) lines = g_string_new(NULL);
    for (int i = 0; i < device_count * count; i++)
        g_string_append_printf(lines, "{\"message\":\"%s\",\"device.id\":\"d%d\"}\n", message,
                               i % device_count);
    g_autofree char *key = g_uuid_string_random();
    g_assert_cmpint(rig_post_events(rig, key, lines->str).status, ==, STATUS_ACCEPTED);
}

static const struct json *parse(struct rig *rig, const GString *text)
{
    return json_parse(&rig->arena, arena_bytes(&rig->arena, pack_result(text)), JSON_DEPTH_MAX,
                      NULL);
}

const struct json *notify_answer(struct rig *rig, struct verdict verdict)
{
    struct run *run = rig_take_run(rig);
    if (!run)
        return NULL;

    const struct json *body = parse(rig, run->body);
    ASSERT_TEXT(rig, body, "id", run->delivery_id.text);
    rig_end_run_with(rig, run, verdict);
    return body;
}

const struct json *notify_accept(struct rig *rig)
{
    return notify_answer(rig, (struct verdict){ OUTCOME_SUCCESS });
}

/* In steps that are short at first, and never let a call's lease run out unanswered. */
void notify_answer_for(struct rig *rig, int64_t duration_ms, struct verdict verdict,
                       GHashTable *bodies)
{
    int64_t step_ms = MAX(duration_ms / 100, SECOND_MS);
    for (int64_t passed_ms = 0; passed_ms < duration_ms; passed_ms += step_ms) {
        rig_wait(rig, step_ms, step_ms);
        for (const struct json *body; (body = notify_answer(rig, verdict));) {
            const char *id = rig_text(rig, body, "id");
            const struct json *first = g_hash_table_lookup(bodies, id);
            g_assert_cmpstr(body->raw.data, ==, (first ? first : body)->raw.data);
            g_hash_table_insert(bodies, (char *)id, (void *)body);
        }
    }
}

static void write_alert(struct rows *rows, void *number, GString *out)
{
    const struct alert *alert = rows_get(rows, &alert_table, *(int64_t *)number);
    if (alert)
        fate_write_alert(rows, alert, out);
}

const struct json *notify_alert(struct rig *rig, int age)
{
    int64_t number = rig_query(
        rig, arena_printf(&rig->arena,
                          "SELECT number FROM alerts ORDER BY number DESC LIMIT 1 OFFSET %d", age));
    g_autoptr(GString) text = g_string_new(NULL);
    g_assert_true(lookup_write(rig->store.real, write_alert, &number, text, NULL));
    return parse(rig, text);
}

struct reply notify_respond(struct rig *rig, const struct json *alert, const char *status)
{
    struct respond_request ask = { .id = rig_text(rig, alert, "id"), .by = "ada" };
    g_assert_true(text_choose(status, alert_status_names, &ask.status));
    ask.request.command = (struct command){ &respond_command, uid_shard(ask.id) };
    engine_submit(rig->engine, &ask.request);
    rig_settle(rig);
    return rig_reply(rig, &ask.request);
}

struct silence_create_request notify_silence_request(const char *match, int64_t duration_ms)
{
    return (struct silence_create_request){
        .match = match, .starts_ms = -1, .ends_ms = -1, .duration_ms = duration_ms, .by = "ada"
    };
}

const char *notify_silence(struct rig *rig, const char *match, int64_t duration_ms)
{
    struct silence_create_request ask = notify_silence_request(match, duration_ms);
    rig_submit(rig, &ask.request, &silence_create_command, SILENCES_SUBJECT);
    rig_settle(rig);
    struct reply reply = rig_reply(rig, &ask.request);
    g_assert_cmpint(reply.status, ==, STATUS_CREATED);
    return rig_text(rig, reply.body, "id");
}
