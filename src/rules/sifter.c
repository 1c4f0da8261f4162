#include "rules/sifter.h"

#include "base/json_write.h"
#include "rules/bit_set.h"
#include "rules/matcher.h"

#include <xxhash.h>

/* Keys are stored, at seven bits to a byte. These tell the values of one window apart. */
#define VALUE_KEY_MASK ((INT64_C(1) << 49) - 1)

struct finding {
    struct hit hit;
    size_t group_start; /* in the sifter's `groups` */
};

struct sifter {
    const struct rule_index *index;
    hit_visitor *visit;
    void *context;
    uint64_t *candidates;

    const struct event *event;
    GString *event_json; /* empty until the event makes a hit */
    int64_t ungrouped_count;

    GArray *findings; /* of the current rule */
    GString *groups;  /* their fields, each with a NUL after it */
};

/* The way from the outermost rule to a step that has a matcher. */
struct path {
    const struct rule *rules[RULE_DEPTH_MAX];
    const struct rule_step *steps[RULE_DEPTH_MAX];
    size_t length;
};

struct sifter *sifter_new(const struct rule_index *index, hit_visitor *visit, void *context)
{
    struct sifter *sifter = g_new(struct sifter, 1);
    *sifter = (struct sifter){
        .index = index,
        .visit = visit,
        .context = context,
        .candidates = g_new(uint64_t, bit_set_word_count(rule_index_rules(index)->len)),
        .event_json = g_string_new(NULL),
        .findings = g_array_new(false, false, sizeof(struct finding)),
        .groups = g_string_new(NULL),
    };
    return sifter;
}

void sifter_free(struct sifter *sifter)
{
    g_free(sifter->candidates);
    g_string_free(sifter->event_json, true);
    g_array_unref(sifter->findings);
    g_string_free(sifter->groups, true);
    g_free(sifter);
}

/* An outer rule may name a field by the label that an inner rule gave it. */
static const char *find_value(const struct sifter *sifter, const struct path *path, size_t level,
                              const struct rule_field *wanted, struct prefix_text *buffer)
{
    struct rule_field field = *wanted;
    while (++level < path->length)
        for (const struct rule_field *inner = path->steps[level]->by; inner->label; inner++)
            if (g_str_equal(inner->label, field.names[0]))
                field.names = inner->names;
    return field_group_value(&field, sifter->event, buffer);
}

static bool write_group(struct sifter *sifter, const struct path *path)
{
    g_string_append_c(sifter->groups, '{');
    for (const struct rule_field *field = path->steps[0]->by; field->label; field++) {
        struct prefix_text buffer;
        const char *value = find_value(sifter, path, 0, field, &buffer);
        if (!value)
            return false;
        json_put_text(sifter->groups, field->label, value);
    }
    g_string_append_len(sifter->groups, "}", sizeof "}");
    return true;
}

static bool hash_values(const struct sifter *sifter, const struct path *path, size_t level,
                        const struct rule_field *fields, uint64_t *hash)
{
    for (; fields->label; fields++) {
        struct prefix_text buffer;
        const char *value = find_value(sifter, path, level, fields, &buffer);
        if (!value)
            return false;
        *hash = XXH3_64bits_withSeed(value, strlen(value), *hash);
    }
    return true;
}

static bool counts_steps(const struct threshold *threshold)
{
    return threshold->kind == THRESHOLD_STEPS || threshold->kind == THRESHOLD_SEQUENCE;
}

static int64_t step_position(const struct path *path, size_t level)
{
    return path->steps[level] - path->rules[level]->steps;
}

static bool find_key(const struct sifter *sifter, const struct path *path, size_t level,
                     int64_t *key)
{
    uint64_t hash = 0;
    bool has_values = hash_values(sifter, path, level, path->steps[level]->distinct, &hash);
    *key = counts_steps(&path->rules[level]->threshold) ? INT64_C(1) << step_position(path, level)
                                                        : (int64_t)(hash & VALUE_KEY_MASK);
    return has_values;
}

/* An inner rule has a window for each place that it feeds in the outer ones. So what it passes on
 * needs no event to say where it goes. */
static bool find_stages(const struct sifter *sifter, const struct path *path, struct hit *hit)
{
    uint64_t window = 0;
    for (size_t level = 1; level < path->length; level++) {
        char place[2 * sizeof "9223372036854775807"];
        int length = g_snprintf(place, sizeof place, "%" G_GINT64_FORMAT " %" G_GINT64_FORMAT,
                                step_position(path, level - 1),
                                level > 1 ? hit->stages[level - 2].key : hit->key);
        window = XXH3_64bits_withSeed(place, (size_t)length, window);

        struct stage *stage = &hit->stages[hit->stage_count++];
        if (!hash_values(sifter, path, level, path->steps[level]->by, &window) ||
            !find_key(sifter, path, level, &stage->key))
            return false;
        stage->threshold = path->rules[level]->threshold;
        stage->window = (int64_t)(window >> 1 | 1);
    }
    return true;
}

static int64_t first_window(const struct hit *hit)
{
    return hit->stage_count > 0 ? hit->stages[hit->stage_count - 1].window : 0;
}

static int64_t *first_key(struct hit *hit)
{
    return hit->stage_count > 0 ? &hit->stages[hit->stage_count - 1].key : &hit->key;
}

/* An event that fits several steps is still one event. */
static bool join_earlier(struct sifter *sifter, struct finding *later,
                         const struct threshold *threshold)
{
    const char *groups = sifter->groups->str;
    for (guint i = 0; i < sifter->findings->len; i++) {
        struct finding *earlier = &g_array_index(sifter->findings, struct finding, i);
        if (first_window(&earlier->hit) == first_window(&later->hit) &&
            g_str_equal(groups + earlier->group_start, groups + later->group_start) &&
            (counts_steps(threshold) || *first_key(&earlier->hit) == *first_key(&later->hit))) {
            *first_key(&earlier->hit) |= *first_key(&later->hit);
            return true;
        }
    }
    return false;
}

static void add_finding(struct sifter *sifter, const struct path *path)
{
    struct finding finding = { { event_counted_ms(sifter->event), sifter->event->weight },
                               sifter->groups->len };
    if (!write_group(sifter, path) || !find_key(sifter, path, 0, &finding.hit.key) ||
        !find_stages(sifter, path, &finding.hit))
        sifter->ungrouped_count++;
    else if (!join_earlier(sifter, &finding, &path->rules[path->length - 1]->threshold))
        g_array_append_val(sifter->findings, finding);
}

static void try_steps(struct sifter *sifter, const struct rule *rule, struct path *path)
{
    size_t level = path->length++;
    g_assert(level < RULE_DEPTH_MAX);
    path->rules[level] = rule;
    for (int64_t i = 0; i < rule->threshold.step_count; i++) {
        const struct rule_step *step = path->steps[level] = &rule->steps[i];
        if (step->inner)
            try_steps(sifter, step->inner, path);
        else if (matcher_accepts(step->matcher, sifter->event))
            add_finding(sifter, path);
    }
    path->length--;
}

static void try_rule(struct sifter *sifter, const struct rule *rule)
{
    try_steps(sifter, rule, &(struct path){ 0 });
    if (sifter->groups->len == 0)
        return;

    for (guint i = 0; i < sifter->findings->len; i++) {
        struct finding *finding = &g_array_index(sifter->findings, struct finding, i);
        if (sifter->event_json->len == 0)
            event_write_json(sifter->event, sifter->event_json);
        finding->hit.event = sifter->event_json->str;
        sifter->visit(rule, sifter->groups->str + finding->group_start, &finding->hit,
                      sifter->context);
    }
    g_array_set_size(sifter->findings, 0);
    g_string_truncate(sifter->groups, 0);
}

int64_t sifter_sift(struct sifter *sifter, const struct event *event)
{
    sifter->event = event;
    sifter->ungrouped_count = 0;
    g_string_truncate(sifter->event_json, 0);

    const GPtrArray *rules = rule_index_rules(sifter->index);
    rule_index_search(sifter->index, event, sifter->candidates);
    for (size_t i = 0; i < bit_set_word_count(rules->len); i++)
        for (uint64_t word = sifter->candidates[i]; word != 0; word &= word - 1)
            try_rule(sifter, rules->pdata[i * BIT_SET_WORD_BITS + (size_t)__builtin_ctzll(word)]);
    return sifter->ungrouped_count;
}

bool sifter_is_hit(const struct rule *rule, const char *group_fields, const struct event *event)
{
    g_autoptr(GArray) findings = g_array_new(false, false, sizeof(struct finding));
    g_autoptr(GString) groups = g_string_new(NULL);
    struct sifter sifter = { .event = event, .findings = findings, .groups = groups };
    try_steps(&sifter, rule, &(struct path){ 0 });

    for (guint i = 0; i < findings->len; i++)
        if (g_str_equal(groups->str + g_array_index(findings, struct finding, i).group_start,
                        group_fields))
            return true;
    return false;
}
