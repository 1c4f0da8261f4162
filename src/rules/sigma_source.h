/* Holds a Sigma rule to the log that it was written for.
 *
 * Events do not come labelled with Sigma's names for logs, and a rule that silently never fires is
 * worse than one that fires once too often. So a rule passes over only those events which show that
 * they are from elsewhere. */
#pragma once

#include "rules/matcher.h"

/* In lower case. Each may be NULL. */
struct sigma_source {
    const char *product;
    const char *service;
    const char *category;
};

/* The kit's namer is sigma_field_names. */
const struct matcher *sigma_source_narrow(const struct matcher_kit *kit,
                                          const struct sigma_source *source,
                                          const struct matcher *detection);
