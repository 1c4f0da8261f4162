#include "rules/rule.h"

const char *const severity_names[] = { "informational", "low", "medium", "high", "critical", NULL };
