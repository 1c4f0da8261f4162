#include "alerts/window.h"
#include "base/rng.h"

static const struct threshold five_in_60 = { .count = 5, .within_ms = 60 };

/* Feeds the times to a window that is packed and unpacked between any two, as it is between
 * batches, and describes the alerts as "first-last:count". */
static char *detect(const struct threshold *threshold, const int64_t *times, size_t count)
{
    g_autoptr(GArray) bursts = g_array_new(false, false, sizeof(struct burst));
    g_autoptr(GString) packed = g_string_new(NULL);
    for (size_t i = 0; i < count; i++) {
        struct window window;
        window_init(&window, threshold, pack_result(packed));
        struct burst burst;
        bool has_joined =
            bursts->len > 0 && window_extend(&window, times[i], 1,
                                             &g_array_index(bursts, struct burst, bursts->len - 1));
        if (!has_joined && window_add(&window, times[i], 1, &burst))
            g_array_append_val(bursts, burst);
        window_pack(&window, g_string_truncate(packed, 0));
        window_deinit(&window);
    }
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < bursts->len; i++) {
        struct burst burst = g_array_index(bursts, struct burst, i);
        g_string_append_printf(text, "%d-%d:%d ", (int)burst.first_ms, (int)burst.last_ms,
                               (int)burst.count);
    }
    return g_strchomp(g_string_free(text, false));
}

static void check(const char *expected, const int64_t *times, size_t count)
{
    g_autofree char *found = detect(&five_in_60, times, count);
    g_assert_cmpstr(found, ==, expected);
}

#define CHECK(expected, ...)                          \
    check(expected, (const int64_t[]){ __VA_ARGS__ }, \
          G_N_ELEMENTS(((const int64_t[]){ __VA_ARGS__ })))

static void test_opens_when_the_count_lies_within_the_span(void)
{
    CHECK("", 0, 1, 2, 3);
    CHECK("0-60:5", 0, 1, 2, 3, 60);
    CHECK("", 0, 1, 2, 3, 61);
    CHECK("7-7:5", 7, 7, 7, 7, 7);
}

static void test_slides(void)
{
    CHECK("58-62:5", 0, 58, 59, 61, 61, 62);
}

static void test_counts_on_until_the_group_is_quiet(void)
{
    CHECK("0-124:7", 0, 1, 2, 3, 4, 64, 124);
    CHECK("0-4:5 65-69:5", 0, 1, 2, 3, 4, 65, 66, 67, 68, 69);
}

static void test_takes_events_out_of_order(void)
{
    CHECK("0-40:5", 40, 10, 30, 0, 20);
    CHECK("0-90:6", 90, 40, 10, 30, 0, 20);
    CHECK("10-14:5", 9000, 10, 9100, 11, 9200, 12, 9300, 13, 9400, 14);
}

static void test_weighs_repeated_messages(void)
{
    struct window window;
    struct burst burst = { 0 };
    window_init(&window, &five_in_60, (struct bytes){ 0 });
    g_assert_false(window_add(&window, 10, 1, &burst));
    g_assert_true(window_add(&window, 20, 5, &burst));
    g_assert_cmpint(burst.count, ==, 6);
    window_deinit(&window);
}

static void test_stays_small_under_an_endless_trickle(void)
{
    struct window window;
    struct burst burst;
    window_init(&window, &five_in_60, (struct bytes){ 0 });
    for (int64_t time_ms = 0; time_ms < 200000; time_ms += 20)
        g_assert_false(window_add(&window, time_ms, 1, &burst));
    g_assert_cmpuint(window.marks->len, <, 4200);
    window_deinit(&window);
}

static void test_joins_logs_that_come_host_by_host(void)
{
    struct window window;
    struct burst burst = { 0 };
    window_init(&window, &five_in_60, (struct bytes){ 0 });
    for (int64_t time_ms = 0; time_ms < 20000; time_ms += 20)
        g_assert_false(window_add(&window, time_ms, 1, &burst));

    /* Neither host sees five in a span, but the two do from the very start. */
    g_assert_true(window_add(&window, 10, 1, &burst));
    g_assert_cmpint(burst.first_ms, ==, 0);
    g_assert_cmpint(burst.count, ==, 1001);
    window_deinit(&window);
}

/* For times in order: looks `count` events ahead of each, and then for the first quiet spell. */
static char *detect_naively(const struct threshold *threshold, const int64_t *times, size_t count)
{
    GString *text = g_string_new(NULL);
    for (size_t first = 0; first + (size_t)threshold->count <= count; first++) {
        size_t last = first + (size_t)threshold->count - 1;
        if (times[last] - times[first] > threshold->within_ms)
            continue;
        while (last + 1 < count && times[last + 1] - times[last] <= threshold->within_ms)
            last++;
        g_string_append_printf(text, "%d-%d:%zu ", (int)times[first], (int)times[last],
                               last - first + 1);
        first = last;
    }
    return g_strchomp(g_string_free(text, false));
}

static void test_agrees_with_reference(void)
{
    size_t alerting_count = 0;
    for (uint64_t seed = 1; seed <= 300; seed++) {
        struct rng rng = { seed };
        struct threshold threshold = { .count = rng_between(&rng, 1, 8), .within_ms = 60 };
        int64_t times[300] = { 0 };
        for (size_t i = 1; i < G_N_ELEMENTS(times); i++)
            times[i] = times[i - 1] + rng_between(&rng, 0, INT64_C(1) << rng_between(&rng, 0, 7));

        g_autofree char *found = detect(&threshold, times, G_N_ELEMENTS(times));
        g_autofree char *expected = detect_naively(&threshold, times, G_N_ELEMENTS(times));
        g_assert_cmpstr(found, ==, expected);
        alerting_count += *found != '\0';
    }
    g_assert_cmpuint(alerting_count, >, 200);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/window/opens-when-the-count-lies-within-the-span",
                    test_opens_when_the_count_lies_within_the_span);
    g_test_add_func("/window/slides", test_slides);
    g_test_add_func("/window/counts-on-until-the-group-is-quiet",
                    test_counts_on_until_the_group_is_quiet);
    g_test_add_func("/window/takes-events-out-of-order", test_takes_events_out_of_order);
    g_test_add_func("/window/weighs-repeated-messages", test_weighs_repeated_messages);
    g_test_add_func("/window/stays-small-under-an-endless-trickle",
                    test_stays_small_under_an_endless_trickle);
    g_test_add_func("/window/joins-logs-that-come-host-by-host",
                    test_joins_logs_that_come_host_by_host);
    g_test_add_func("/window/agrees-with-reference", test_agrees_with_reference);
    return g_test_run();
}
