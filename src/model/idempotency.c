#include "model/idempotency.h"

#include "base/duration.h"

#include <xxhash.h>

static const struct problem problem_key_reused = { STATUS_UNPROCESSABLE, "IDEMPOTENCY_KEY_REUSED" };

struct first_answer {
    struct row row;
    const char *scope;
    const char *idempotency_key;
    int64_t fingerprint;
    int64_t status;
    const char *body;
};

static const struct column columns[] = {
    ROW_COLUMNS,
    COLUMN(struct first_answer, scope, COLUMN_TEXT, .is_key = true),
    COLUMN(struct first_answer, idempotency_key, COLUMN_TEXT, .is_key = true),
    COLUMN(struct first_answer, fingerprint, COLUMN_INTEGER),
    COLUMN(struct first_answer, status, COLUMN_INTEGER),
    COLUMN(struct first_answer, body, COLUMN_TEXT),
};

const struct table idempotency_table = {
    .name = "first_answers",
    TABLE_SHAPE(struct first_answer, columns),
    .expires = true,
};

int64_t idempotency_fingerprint(struct bytes body)
{
    return (int64_t)XXH3_64bits(body.data, body.length);
}

static const struct first_answer *find_first(struct batch *batch,
                                             const struct idempotency *idempotency)
{
    if (!idempotency->key)
        return NULL;
    struct key key = { { idempotency->scope, idempotency->key } };
    return rows_find(&batch->rows, &idempotency_table, &key);
}

void idempotency_fetch(struct batch *batch, const struct idempotency *idempotency)
{
    find_first(batch, idempotency);
}

bool idempotency_replay(struct batch *batch, const struct idempotency *idempotency,
                        struct request *request)
{
    const struct first_answer *first = find_first(batch, idempotency);
    if (!first)
        return false;

    if (first->fingerprint == idempotency->fingerprint)
        g_string_assign(batch_answer(batch, request, (int)first->status), first->body);
    else
        batch_refuse(batch, request, &problem_key_reused,
                     "This Idempotency-Key was used with another body.");
    return true;
}

void idempotency_record(struct batch *batch, const struct idempotency *idempotency,
                        const struct request *request)
{
    if (!idempotency->key)
        return;

    struct first_answer first = {
        .row = { rows_new_number(&batch->rows), request->command.shard, batch->now_ms + DAY_MS },
        .scope = idempotency->scope,
        .idempotency_key = idempotency->key,
        .fingerprint = idempotency->fingerprint,
        .status = request->answer.status,
        .body = request->answer.body->str,
    };
    rows_insert(&batch->rows, &idempotency_table, &first);
}
