/* Puts a queue's settings into librdkafka's terms. */
#pragma once

#include "delivery/kafka_settings.h"

/* Names and values in turn. The caller frees the result with g_strfreev. */
char **kafka_properties(const struct kafka_settings *settings);
