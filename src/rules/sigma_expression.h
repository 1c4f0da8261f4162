/* Reads a Sigma rule's condition, such as "selection and not 1 of filter_*". */
#pragma once

#include "rules/matcher.h"

struct selection {
    const char *name;
    const struct matcher *matcher;
};

/* `selections` is of struct selection. NULL, with *error set, if the text is no condition on them.
 */
const struct matcher *sigma_expression_parse(struct arena *arena, const char *text,
                                             const GArray *selections, GError **error);
