#include "server/query.h"

bool query_read(struct call *call, const char *const *names)
{
    const char *query = evhttp_uri_get_query(evhttp_request_get_evhttp_uri(call->http));
    if (!query)
        return true;

    g_autoptr(GError) error = NULL;
    GUriParamsIter parameters;
    g_uri_params_iter_init(&parameters, query, -1, "&", G_URI_PARAMS_NONE);
    for (;;) {
        g_autofree char *name = NULL;
        g_autofree char *value = NULL;
        if (!g_uri_params_iter_next(&parameters, &name, &value, &error))
            return !error || answer_problem(&call->answer, &problem_invalid_field,
                                            "The query is malformed: %s.", error->message);
        size_t i = 0;
        while (names[i] && !g_str_equal(names[i], name))
            i++;
        if (!names[i])
            return answer_problem(&call->answer, &problem_unknown_field,
                                  "There is no query parameter '%s'.", name);
        call->parameters[i] = arena_text(&call->arena, value);
    }
}
