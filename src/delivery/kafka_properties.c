#include "delivery/kafka_properties.h"

#include "delivery/kafka_verdict.h"

struct property {
    const char *name;
    const char *value; /* NULL leaves the default */
};

static const char *protocol_of(const struct kafka_settings *settings)
{
    if (settings->mechanism)
        return settings->needs_tls ? "sasl_ssl" : "sasl_plaintext";
    return settings->needs_tls ? "ssl" : "plaintext";
}

char **kafka_properties(const struct kafka_settings *settings)
{
    SCOPED_ARENA(scratch);
    const struct property properties[] = {
        { "bootstrap.servers", settings->brokers },
        { "client.id", "detent" },
        { "enable.idempotence", "true" },
        { "acks", "all" },
        { "partitioner", "murmur2_random" }, /* as Java's clients */
        { "message.timeout.ms", arena_printf(&scratch, "%" G_GINT64_FORMAT, settings->timeout_ms) },

        /* A key's next task waits for this one, so any delay here limits the key's rate. */
        { "linger.ms", "0" },
        { "socket.nagle.disable", "true" },

        /* Any payload is sent, so that the topic's own limit decides. */
        { "message.max.bytes", arena_printf(&scratch, "%zu", (size_t)TASK_PAYLOAD_BYTES_MAX * 2) },
        { "batch.size", arena_printf(&scratch, "%d", KAFKA_BATCH_BYTES_MAX) },

        /* By default, a missing topic would look like a timeout for the first half minute. */
        { "topic.metadata.propagation.max.ms", "0" },
        { "reconnect.backoff.max.ms", "1000" },
        { "socket.keepalive.enable", "true" },

        { "security.protocol", protocol_of(settings) },
        { "ssl.endpoint.identification.algorithm", settings->needs_tls ? "https" : NULL },
        { "ssl.ca.location", settings->ca_file },
        { "ssl.certificate.location", settings->certificate_file },
        { "ssl.key.location", settings->key_file },
        { "sasl.mechanism", settings->mechanism },
        { "sasl.username", settings->user },
        { "sasl.password", settings->password },
    };

    g_autoptr(GStrvBuilder) list = g_strv_builder_new();
    for (size_t i = 0; i < G_N_ELEMENTS(properties); i++)
        if (properties[i].value)
            g_strv_builder_add_many(list, properties[i].name, properties[i].value, NULL);
    return g_strv_builder_end(list);
}
