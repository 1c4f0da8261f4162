#include "delivery/kafka_verdict.h"

#include <librdkafka/rdkafka.h>

static bool is_about_the_topic(rd_kafka_resp_err_t code)
{
    return code == RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC ||
           code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART ||
           code == RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION ||
           code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED ||
           code == RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED;
}

static bool is_about_the_size(rd_kafka_resp_err_t code)
{
    return code == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE ||
           code == RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE;
}

/* The client's own codes lie below RD_KAFKA_RESP_ERR__END, and the brokers' above it. */
static bool is_an_outage(rd_kafka_resp_err_t code)
{
    return code < RD_KAFKA_RESP_ERR__END || code == RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE ||
           code == RD_KAFKA_RESP_ERR_NOT_LEADER_FOR_PARTITION ||
           code == RD_KAFKA_RESP_ERR_REQUEST_TIMED_OUT ||
           code == RD_KAFKA_RESP_ERR_BROKER_NOT_AVAILABLE ||
           code == RD_KAFKA_RESP_ERR_REPLICA_NOT_AVAILABLE ||
           code == RD_KAFKA_RESP_ERR_NETWORK_EXCEPTION ||
           code == RD_KAFKA_RESP_ERR_NOT_ENOUGH_REPLICAS ||
           code == RD_KAFKA_RESP_ERR_NOT_ENOUGH_REPLICAS_AFTER_APPEND ||
           code == RD_KAFKA_RESP_ERR_KAFKA_STORAGE_ERROR;
}

struct verdict kafka_verdict(int code, const char *topic, size_t payload_bytes, struct arena *arena)
{
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR)
        return (struct verdict){ OUTCOME_SUCCESS };

    const char *cause = rd_kafka_err2str(code);
    if (is_about_the_topic(code))
        return kafka_deferral(
            arena_printf(arena, "Kafka refuses the topic '%s' (%s)", topic, cause), REACH_DOWN);

    /* A smaller message may have been refused for the others in its batch. */
    if (is_about_the_size(code))
        return (struct verdict){
            payload_bytes > KAFKA_BATCH_BYTES_MAX ? OUTCOME_REJECTED : OUTCOME_ERROR,
            arena_printf(arena, "a payload of %zu bytes is too large for the topic '%s' (%s)",
                         payload_bytes, topic, cause),
        };

    const char *error = arena_printf(arena, "Kafka did not take the message (%s)", cause);
    return is_an_outage(code) ? kafka_deferral(error, REACH_REFUSED)
                              : (struct verdict){ OUTCOME_ERROR, error };
}
