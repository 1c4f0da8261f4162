/* Writes a YAML value as JSON, in the manner of json_write.h. */
#pragma once

#include "base/yaml_read.h"

/* A scalar is a string, unless it has no quotes and is true, false or a number as JSON writes
 * them. Numbers are copied, so none is rounded, and `no` and `010` stay the text that they were. */
void yaml_put_json(GString *out, const char *name, const struct yaml *value);
