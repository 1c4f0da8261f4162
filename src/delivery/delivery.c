#include "delivery/delivery.h"

#include "delivery/exec.h"
#include "delivery/http.h"
#include "delivery/kafka.h"
#include "delivery/memos.h"
#include "delivery/smtp.h"

struct transports *transports_new(struct event_base *loop, GError **error)
{
    struct exec_pool *exec = exec_pool_new(loop, error);
    if (!exec)
        return NULL;

    struct transports *transports = g_new(struct transports, 1);
    *transports = (struct transports){
        .http = http_client_new(loop),
        .smtp = smtp_client_new(loop),
        .exec = exec,
        .kafka = kafka_client_new(loop),
        .memos = memos_new(),
    };
    return transports;
}

void transports_free(struct transports *transports)
{
    http_client_free(transports->http);
    smtp_client_free(transports->smtp);
    exec_pool_free(transports->exec);
    kafka_client_free(transports->kafka);
    memos_free(transports->memos);
    g_free(transports);
}
