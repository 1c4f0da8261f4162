/* A field is a list of terms, with commas between them:
 *
 *   any field      *  5  5-9  and each of those with /STEP
 *   day of month   ?  L  L-3  15W  LW  L-3W
 *   day of week    ?  FRIL  FRI#3
 *
 * Only Quartz and Spring have the letters, and only Quartz lets a range wrap, as in 22-2. */
#include "tasks/cron_fields.h"

#include "base/error.h"

#include <string.h>

enum {
    NAME_LETTERS = 3,
    MONTH_WEEKS_MAX = 5,
    SATURDAY = 6,
};

struct field {
    const char *name;
    int min; /* of the numbers that may be written */
    int max;
    int first; /* of the numbers that * stands for */
    int last;
    const char *const *names; /* of the numbers from `min` on */
};

static const char *const month_names[] = { "JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL",
                                           "AUG", "SEP", "OCT", "NOV", "DEC", NULL };
static const char *const day_names[] = { "SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT", NULL };

static const struct field second_field = { "second", 0, 59, 0, 59 };
static const struct field minute_field = { "minute", 0, 59, 0, 59 };
static const struct field hour_field = { "hour", 0, 23, 0, 23 };
static const struct field month_day_field = { "day of month", 1, 31, 1, 31 };
static const struct field month_field = { "month", 1, 12, 1, 12, month_names };
static const struct field year_field = { "year", CRON_YEAR_MIN, CRON_YEAR_MAX, CRON_YEAR_MIN,
                                         CRON_YEAR_MAX };

/* In each, `min` is Sunday. Unix and Spring take 7 for it too, and Spring's week ends with it. */
static const struct field week_day_fields[] = {
    [CRON_UNIX] = { "day of week", 0, 7, 0, 6, day_names },
    [CRON_QUARTZ] = { "day of week", 1, 7, 1, 7, day_names },
    [CRON_SPRING] = { "day of week", 0, 7, 1, 7, day_names },
};

struct term {
    const struct field *field;
    enum cron_dialect dialect;
    const char *text;
    const char *at; /* what has not been read yet */
    GError **error;
};

struct range {
    int first;
    int last;
    int step;
};

static G_GNUC_PRINTF(2, 3) bool refuse(const struct term *term, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return error_set(term->error, "'%s' is not valid as the %s in %s cron: %s", term->text,
                     term->field->name, cron_dialect_names[term->dialect], cause);
}

static bool take(struct term *term, char character)
{
    bool is_there = *term->at == character;
    term->at += is_there;
    return is_there;
}

static bool take_number(struct term *term, int min, int max, int *number)
{
    const char *start = term->at;
    for (*number = 0; g_ascii_isdigit(*term->at) && *number <= max; term->at++)
        *number = *number * 10 + g_ascii_digit_value(*term->at);
    return term->at > start && *number >= min && *number <= max;
}

static bool read_value(struct term *term, int *value)
{
    const struct field *field = term->field;
    for (int i = 0; field->names && field->names[i]; i++) {
        if (g_str_has_prefix(term->at, field->names[i])) {
            term->at += NAME_LETTERS;
            *value = field->min + i;
            return true;
        }
    }
    if (take_number(term, field->min, field->max, value))
        return true;
    if (field->names)
        return refuse(term, "give a number from %d to %d, or a name such as %s", field->min,
                      field->max, field->names[1]);
    return refuse(term, "give a number from %d to %d", field->min, field->max);
}

static bool read_end(const struct term *term)
{
    if (*term->at == '\0')
        return true;
    if (term->dialect == CRON_UNIX && strchr("LW#", *term->at))
        return refuse(term, "L, W and # need the six fields of quartz or spring");
    return refuse(term, "'%s' is unexpected", term->at);
}

static int value_count(const struct field *field)
{
    return field->last - field->first + 1;
}

static bool read_bounds(struct term *term, struct range *range)
{
    *range = (struct range){ term->field->first, term->field->last, 1 };
    if (take(term, '*') || (term->dialect == CRON_QUARTZ && *term->at == '/'))
        return true;
    if (!read_value(term, &range->first))
        return false;
    if (take(term, '-'))
        return read_value(term, &range->last);

    range->last = *term->at == '/' ? MAX(range->first, range->last) : range->first;
    return true;
}

/* Moves the end of a range such as 22-2 into the next lap. */
static bool unwrap(const struct term *term, struct range *range)
{
    const struct field *field = term->field;
    if (range->first <= range->last)
        return true;

    bool has_sunday_at_an_end =
        field->names == day_names && (range->first == field->max || range->last == field->min);
    bool may_wrap = term->dialect == CRON_QUARTZ ? field != &year_field : has_sunday_at_an_end;
    range->last += value_count(field);
    return may_wrap || refuse(term, "the range runs backwards");
}

static bool read_range(struct term *term, struct range *range)
{
    int step_max = value_count(term->field);
    if (!read_bounds(term, range) || !unwrap(term, range))
        return false;
    if (take(term, '/') && !take_number(term, 1, step_max, &range->step))
        return refuse(term, "a step must be from 1 to %d", step_max);
    return true;
}

/* The field's `min` becomes bit `first_bit` of the set, which may be of several words. */
static bool read_plain(struct term *term, uint64_t *set, int first_bit)
{
    struct range range;
    if (!read_range(term, &range))
        return false;

    for (int value = range.first; value <= range.last; value += range.step) {
        int bit = first_bit + (value - term->field->min) % value_count(term->field);
        set[bit / 64] |= UINT64_C(1) << (bit % 64);
    }
    return true;
}

static bool read_numbers(struct term *term, void *set)
{
    return read_plain(term, set, term->field->min);
}

static bool read_years(struct term *term, void *set)
{
    return read_plain(term, set, 0);
}

static bool read_month_days(struct term *term, void *target)
{
    struct cron_month_days *days = target;
    bool has_letters = term->dialect != CRON_UNIX;
    int number = 0;
    if (has_letters && take(term, 'L')) {
        if (take(term, '-') && !take_number(term, 0, term->field->max - 1, &number))
            return refuse(term, "L- takes a number of days up to %d", term->field->max - 1);
        *(take(term, 'W') ? &days->near_before_last : &days->before_last) |= UINT64_C(1) << number;
        return true;
    }
    if (has_letters && g_str_has_suffix(term->text, "W")) {
        if (!read_value(term, &number))
            return false;
        days->near |= UINT64_C(1) << number;
        return take(term, 'W') || refuse(term, "W follows a single day");
    }
    return read_numbers(term, &days->plain);
}

static bool read_week_days(struct term *term, void *target)
{
    struct cron_week_days *days = target;
    if (term->dialect == CRON_QUARTZ && take(term, 'L')) {
        days->plain |= UINT64_C(1) << SATURDAY; /* alone, L is the week's last day */
        return true;
    }
    if (term->dialect == CRON_UNIX || !strpbrk(term->text, "L#"))
        return read_plain(term, &days->plain, 0);

    int value = 0;
    int week = 0;
    if (!read_value(term, &value))
        return false;
    int day = (value - term->field->min) % WEEK_DAYS;
    if (take(term, 'L'))
        days->last |= UINT64_C(1) << day;
    else if (take(term, '#') && take_number(term, 1, MONTH_WEEKS_MAX, &week))
        days->nth |= UINT64_C(1) << ((week - 1) * WEEK_DAYS + day);
    else
        return refuse(term, "a single day takes L, or # and a week from 1 to %d", MONTH_WEEKS_MAX);
    return true;
}

/* One field of an expression, and where it goes. */
struct slot {
    const struct field *field;
    const char *text;
    bool (*read_term)(struct term *term, void *target);
    void *target;
};

static bool read_slot(const struct slot *slot, enum cron_dialect dialect, GError **error)
{
    g_auto(GStrv) texts = g_strsplit(slot->text, ",", -1);
    for (char **text = texts; *text; text++) {
        struct term term = { slot->field, dialect, *text, *text, error };
        if (!slot->read_term(&term, slot->target) || !read_end(&term))
            return false;
    }
    return true;
}

/* The fields in Quartz's order, which has them all. */
struct layout {
    const char *second;
    const char *minute;
    const char *hour;
    const char *month_day;
    const char *month;
    const char *week_day;
    const char *year;
};

static const char *day_text(const char *text)
{
    return g_str_equal(text, "?") ? "*" : text;
}

static bool check_count(char *const *texts, enum cron_dialect dialect, GError **error)
{
    static const struct {
        guint min;
        guint max;
        const char *description;
    } shapes[] = {
        [CRON_UNIX] = { 5, 5, "5 fields: minute, hour, day of month, month and day of week" },
        [CRON_QUARTZ] = { 6, 7, "6 fields, from the second to the day of week, and maybe a year" },
        [CRON_SPRING] = { 6, 6, "6 fields, from the second to the day of week" },
    };
    guint count = g_strv_length((char **)texts);
    return (count >= shapes[dialect].min && count <= shapes[dialect].max) ||
           error_set(error, "%s cron has %s; this has %u", cron_dialect_names[dialect],
                     shapes[dialect].description, count);
}

static struct layout lay_out(char *const *texts, enum cron_dialect dialect)
{
    const char *second = dialect == CRON_UNIX ? "0" : *texts++;
    return (struct layout){
        .second = second,
        .minute = texts[0],
        .hour = texts[1],
        .month_day = day_text(texts[2]),
        .month = texts[3],
        .week_day = day_text(texts[4]),
        .year = texts[5] ? texts[5] : "*",
    };
}

static bool is_all(const char *text)
{
    return g_str_equal(text, "*");
}

/* Quartz's users write 0/5 where others begin with a star. */
static bool is_wild(const char *text)
{
    return *text == '*' || *text == '/' || g_str_has_prefix(text, "0/");
}

/* Where both kinds of day are given, Unix fires on either and Spring on those that are both. As in
 * Vixie cron, a field that merely begins with a star counts as not given. */
static bool relate_days(const struct layout *layout, struct cron *cron, GError **error)
{
    if (cron->dialect == CRON_QUARTZ && !is_all(layout->month_day) && !is_all(layout->week_day))
        return error_set(error, "quartz cron takes a day of month or a day of week, not both: "
                                "write ? for the other");
    cron->takes_either_day =
        cron->dialect == CRON_UNIX && *layout->month_day != '*' && *layout->week_day != '*';
    return true;
}

bool cron_read_fields(char *const *texts, enum cron_dialect dialect, struct cron *cron,
                      GError **error)
{
    if (!check_count(texts, dialect, error))
        return false;

    struct layout layout = lay_out(texts, dialect);
    *cron = (struct cron){ .dialect = dialect, .has_years = !is_all(layout.year) };
    const struct slot slots[] = {
        { &second_field, layout.second, read_numbers, &cron->seconds },
        { &minute_field, layout.minute, read_numbers, &cron->minutes },
        { &hour_field, layout.hour, read_numbers, &cron->hours },
        { &month_day_field, layout.month_day, read_month_days, &cron->month_days },
        { &month_field, layout.month, read_numbers, &cron->months },
        { &week_day_fields[dialect], layout.week_day, read_week_days, &cron->week_days },
        { &year_field, layout.year, read_years, cron->years },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(slots); i++)
        if (!read_slot(&slots[i], dialect, error))
            return false;

    cron->is_frequent = is_wild(layout.minute) || is_wild(layout.hour) ||
                        __builtin_popcountll(cron->hours) == value_count(&hour_field);
    return relate_days(&layout, cron, error);
}
