/* librdkafka's mock cluster, on loopback, with as many brokers as the argument says. It prints
 * their addresses, and then obeys the lines of its input, and answers each with "ok":
 *
 *   topic NAME PARTITIONS         makes a topic
 *   leader NAME PARTITION BROKER  brokers count from 1
 *   refuse NAME CODE              has questions about the topic answered with that error; 0 ends it
 *   fail API_KEY CODE             has one more request of that kind answered with that error
 *   down BROKER, up BROKER
 */
#include <glib.h>
#include <librdkafka/rdkafka.h>
#include <librdkafka/rdkafka_mock.h>
#include <stdio.h>

enum {
    LINE_BYTES_MAX = 512
};

static int number(const char *word)
{
    g_assert(word);
    return (int)g_ascii_strtoll(word, NULL, 10);
}

static rd_kafka_resp_err_t obey(rd_kafka_mock_cluster_t *cluster, char **words)
{
    if (g_str_equal(words[0], "topic"))
        return rd_kafka_mock_topic_create(cluster, words[1], number(words[2]), 1);
    if (g_str_equal(words[0], "leader"))
        return rd_kafka_mock_partition_set_leader(cluster, words[1], number(words[2]),
                                                  number(words[3]));
    if (g_str_equal(words[0], "down"))
        return rd_kafka_mock_broker_set_down(cluster, number(words[1]));
    if (g_str_equal(words[0], "up"))
        return rd_kafka_mock_broker_set_up(cluster, number(words[1]));

    if (g_str_equal(words[0], "refuse"))
        rd_kafka_mock_topic_set_error(cluster, words[1], number(words[2]));
    else if (g_str_equal(words[0], "fail"))
        rd_kafka_mock_push_request_errors(cluster, (int16_t)number(words[1]), 1, number(words[2]));
    else
        return RD_KAFKA_RESP_ERR__INVALID_ARG;
    return RD_KAFKA_RESP_ERR_NO_ERROR;
}

static void say(const char *line)
{
    puts(line);
    (void)fflush(stdout);
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    char line[LINE_BYTES_MAX];
    rd_kafka_t *handle = rd_kafka_new(RD_KAFKA_PRODUCER, NULL, line, sizeof line);
    g_assert(handle);
    rd_kafka_mock_cluster_t *cluster = rd_kafka_mock_cluster_new(handle, number(argv[1]));
    g_assert(cluster);

    say(rd_kafka_mock_cluster_bootstraps(cluster));
    while (fgets(line, sizeof line, stdin)) {
        g_auto(GStrv) words = g_strsplit(line, " ", -1);
        rd_kafka_resp_err_t code = obey(cluster, words);
        say(code ? rd_kafka_err2str(code) : "ok");
    }
    rd_kafka_mock_cluster_destroy(cluster);
    rd_kafka_destroy(handle);
    return 0;
}
