/* Each rule is filed under a few clues, of which every event that it matches holds one. Each field
 * that has clues has an automaton that looks for them all. */
#include "rules/rule_index.h"

#include "base/hash.h"
#include "rules/automaton.h"
#include "rules/bit_set.h"
#include "rules/matcher.h"

#include <limits.h>
#include <math.h>

/* The clues of one field, or the keywords. */
struct watch {
    GArray *sought; /* until the automaton is made */
    struct automaton *automaton;
    bool has_address_clues;
};

struct rule_index {
    const GPtrArray *rules;
    uint64_t *without_clues;        /* a bit set of the rules that are always tried */
    GHashTable *watches;            /* a field's names, joined -> struct watch */
    GHashTable *by_name;            /* one name -> GPtrArray of the watches that go by it */
    bool is_initial[UCHAR_MAX + 1]; /* of one of those names, which spares most look-ups */
    const struct watch *keywords;
};

static char *join_names(const char *const *names)
{
    return names ? g_strjoinv("|", (char **)names) : g_strdup("");
}

static char *describe(const struct clue *clue)
{
    return g_strconcat(clue->names ? clue->names[0] : "", "|", clue->text, NULL);
}

static double count_use(const struct clue *clue, void *uses)
{
    char *key = describe(clue);
    guint count = GPOINTER_TO_UINT(g_hash_table_lookup(uses, key));
    g_hash_table_replace(uses, key, GUINT_TO_POINTER(count + 1));
    return 1;
}

/* What many rules name, such as a program, is likely to be in many events, and so is a short text.
 * A single character, or the mere start of a value, tells next to nothing. */
static double price_clue(const struct clue *clue, void *uses)
{
    const double single_character_price = 1000;
    g_autofree char *key = describe(clue);
    size_t length = strlen(clue->text);
    double price = length > 1 ? 1 / (double)length : single_character_price;
    return price * GPOINTER_TO_UINT(g_hash_table_lookup(uses, key));
}

static double find_rule_clues(const struct rule *rule, struct clue_search *search);

static double find_step_clues(const void *steps, size_t index, struct clue_search *search)
{
    const struct rule_step *step = (const struct rule_step *)steps + index;
    return step->inner ? find_rule_clues(step->inner, search)
                       : matcher_find_clues(step->matcher, search);
}

static double find_rule_clues(const struct rule *rule, struct clue_search *search)
{
    return clues_of_any(rule->steps, (size_t)rule->threshold.step_count, find_step_clues, search);
}

static void watch_free(void *data)
{
    struct watch *watch = data;
    automaton_free(watch->automaton);
    g_free(watch);
}

static void watch_name(struct rule_index *index, const char *name, struct watch *watch)
{
    GPtrArray *watches = g_hash_table_lookup(index->by_name, name);
    if (!watches) {
        watches = g_ptr_array_new();
        g_hash_table_insert(index->by_name, (char *)name, watches);
    }
    g_ptr_array_add(watches, watch);
    index->is_initial[(unsigned char)*name] = true;
}

static struct watch *ensure_watch(struct rule_index *index, const char *const *names)
{
    g_autofree char *key = join_names(names);
    struct watch *watch = g_hash_table_lookup(index->watches, key);
    if (watch)
        return watch;

    watch = g_new0(struct watch, 1);
    watch->sought = g_array_new(false, false, sizeof(struct sought));
    g_hash_table_insert(index->watches, g_steal_pointer(&key), watch);
    if (!names)
        index->keywords = watch;
    for (; names && *names; names++)
        watch_name(index, *names, watch);
    return watch;
}

static void file_rule(struct rule_index *index, guint position, struct clue_search *search)
{
    g_array_set_size(search->clues, 0);
    if (isinf(find_rule_clues(index->rules->pdata[position], search))) {
        bit_set_add(index->without_clues, position);
        return;
    }
    for (guint i = 0; i < search->clues->len; i++) {
        const struct clue *clue = &g_array_index(search->clues, struct clue, i);
        struct watch *watch = ensure_watch(index, clue->names);
        g_array_append_vals(watch->sought, &(struct sought){ clue->text, position }, 1);
        watch->has_address_clues |= clue->is_of_address;
    }
}

static void file_rules(struct rule_index *index)
{
    g_autoptr(GHashTable) uses = g_hash_table_new_full(hash_text, g_str_equal, g_free, NULL);
    g_autoptr(GArray) clues = g_array_new(false, false, sizeof(struct clue));
    struct clue_search search = { clues, count_use, uses };
    for (guint i = 0; i < index->rules->len; i++)
        find_rule_clues(index->rules->pdata[i], &search);

    search.price = price_clue;
    for (guint i = 0; i < index->rules->len; i++)
        file_rule(index, i, &search);
}

static void finish_watch(G_GNUC_UNUSED void *key, void *value, G_GNUC_UNUSED void *context)
{
    struct watch *watch = value;
    g_autoptr(GArray) sought = g_steal_pointer(&watch->sought);
    watch->automaton = automaton_new(&g_array_index(sought, struct sought, 0), sought->len);
}

struct rule_index *rule_index_new(const GPtrArray *rules)
{
    struct rule_index *index = g_new(struct rule_index, 1);
    *index = (struct rule_index){
        .rules = rules,
        .without_clues = g_new0(uint64_t, bit_set_word_count(rules->len)),
        .watches = g_hash_table_new_full(hash_text, g_str_equal, g_free, watch_free),
        .by_name =
            g_hash_table_new_full(hash_text, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref),
    };
    file_rules(index);
    g_hash_table_foreach(index->watches, finish_watch, NULL);
    return index;
}

void rule_index_free(struct rule_index *index)
{
    g_hash_table_unref(index->by_name);
    g_hash_table_unref(index->watches);
    g_free(index->without_clues);
    g_free(index);
}

const GPtrArray *rule_index_rules(const struct rule_index *index)
{
    return index->rules;
}

struct search {
    const struct watch *watch;
    uint64_t *candidates;
};

/* Fails, so that it is given every value. */
static bool search_value(const char *value, const void *context)
{
    const struct search *search = context;
    automaton_search(search->watch->automaton, value, search->candidates);

    /* An address without a colon has one spelling. */
    struct address address;
    if (search->watch->has_address_clues && strchr(value, ':') &&
        address_parse(bytes_of(value), &address))
        automaton_search(search->watch->automaton, address_format(&address).text,
                         search->candidates);
    return false;
}

void rule_index_search(const struct rule_index *index, const struct event *event,
                       uint64_t *candidates)
{
    memcpy(candidates, index->without_clues,
           bit_set_word_count(index->rules->len) * sizeof *candidates);
    if (index->keywords)
        field_any_passes(event, search_value, &(struct search){ index->keywords, candidates });

    for (size_t i = 0; i < event->field_count; i++) {
        const struct event_field *field = &event->fields[i];
        if (!index->is_initial[(unsigned char)*field->name])
            continue;
        const GPtrArray *watches = g_hash_table_lookup(index->by_name, field->name);
        for (guint j = 0; watches && j < watches->len; j++)
            field_passes(field, search_value, &(struct search){ watches->pdata[j], candidates });
    }
}
