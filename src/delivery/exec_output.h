/* Keeps the start and the end of what a program prints, in a fixed space. */
#pragma once

#include "tasks/task.h"

/* Starts zeroed. Holds no pointer, so it can be sent to another process. */
struct exec_output {
    size_t printed_bytes;
    char kept[TASK_OUTPUT_BYTES_MAX]; /* once it is full, its second half slides */
};

void exec_output_add(struct exec_output *output, struct bytes bytes);

/* Valid text of at most TASK_OUTPUT_BYTES_MAX, which says where it was cut. NULL if nothing was
 * printed. */
const char *exec_output_text(const struct exec_output *output, struct arena *arena);
