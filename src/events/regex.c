/* The only file that knows PCRE2. */
#include "events/regex.h"

#include "base/error.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum {
    STEPS_MAX = 500000, /* a few for each byte of the longest line */
    HEAP_KIB_MAX = 32 * 1024,
};

struct regex {
    pcre2_code *code;
    pcre2_match_context *limits;
};

static pcre2_code *compile(const char *pattern, struct regex_options options, GError **error)
{
    uint32_t flags = PCRE2_UTF | PCRE2_UCP | PCRE2_NEVER_BACKSLASH_C |
                     (options.ignores_case ? PCRE2_CASELESS : 0) |
                     (options.is_multiline ? PCRE2_MULTILINE : 0) |
                     (options.is_dot_all ? PCRE2_DOTALL : 0);
    int status = 0;
    PCRE2_SIZE offset = 0;
    pcre2_code *code =
        pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, flags, &status, &offset, NULL);
    if (!code) {
        PCRE2_UCHAR cause[256];
        pcre2_get_error_message(status, cause, sizeof cause);
        error_set(error, "'%s' is not a regular expression: %s, at byte %zu", pattern,
                  (const char *)cause, offset);
    }
    return code;
}

struct regex *regex_new(const char *pattern, struct regex_options options, GError **error)
{
    pcre2_code *code = compile(pattern, options, error);
    if (!code)
        return NULL;
    /* Where this fails, pcre2_match interprets the pattern. */
    (void)pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);

    struct regex *regex = g_new(struct regex, 1);
    *regex = (struct regex){ .code = code, .limits = pcre2_match_context_create(NULL) };
    pcre2_set_match_limit(regex->limits, STEPS_MAX);
    pcre2_set_heap_limit(regex->limits, HEAP_KIB_MAX);
    return regex;
}

void regex_free(struct regex *regex)
{
    pcre2_match_context_free(regex->limits);
    pcre2_code_free(regex->code);
    g_free(regex);
}

static int run(const struct regex *regex, const char *text, uint32_t flags)
{
    pcre2_match_data *scratch = pcre2_match_data_create(1, NULL);
    int status = pcre2_match(regex->code, (PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED, 0, flags,
                             scratch, regex->limits);
    pcre2_match_data_free(scratch);
    return status;
}

bool regex_matches(const struct regex *regex, const char *text)
{
    int status = run(regex, text, 0);
    /* Compiled code has a small stack, and padding a line must not be a way to slip past a rule. */
    if (status == PCRE2_ERROR_JIT_STACKLIMIT)
        status = run(regex, text, PCRE2_NO_JIT);
    return status >= 0;
}
