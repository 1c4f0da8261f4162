/* One document of a Sigma file, which is a detection or a correlation. Each function gives false
 * once it has set the reading's error. */
#pragma once

#include "server/config_match.h"

struct sigma_document {
    struct config_value root;
    const char *title; /* each of these three may be NULL, but not all */
    const char *name;
    const char *id;

    struct rule *rule; /* without steps until it has been read */
    bool is_correlation;
    size_t depth;         /* of correlations, with itself */
    size_t matcher_count; /* in its steps and theirs */

    size_t reading_depth; /* while it is being read, how many correlations are; else 0 */
    bool is_counted;      /* by a correlation */
    bool is_generated;    /* so it raises alerts of its own, even though it is counted */
};

/* Reads the names, the level, and a detection. A correlation must wait for the other documents. */
bool sigma_document_read(struct sigma_document *document);

/* `documents` finds each by its name and by its id. Reads the correlations that this one counts,
 * too. Does nothing for one that has been read. */
bool sigma_correlation_read(struct sigma_document *document, GHashTable *documents);
