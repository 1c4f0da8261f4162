#include "delivery/exec_output.h"

#include "base/text.h"

enum {
    HALF_BYTES = TASK_OUTPUT_BYTES_MAX / 2,

    /* Less than a half, so that the notice fits, and a character split at the seam is not shown. */
    SHOWN_BYTES = HALF_BYTES - 64,
};

static size_t kept_bytes(const struct exec_output *output)
{
    return MIN(output->printed_bytes, sizeof output->kept);
}

void exec_output_add(struct exec_output *output, struct bytes bytes)
{
    size_t fitting = MIN(bytes.length, sizeof output->kept - kept_bytes(output));
    memcpy(output->kept + kept_bytes(output), bytes.data, fitting);

    char *tail = output->kept + HALF_BYTES;
    size_t sliding = MIN(bytes.length - fitting, HALF_BYTES);
    memmove(tail, tail + sliding, HALF_BYTES - sliding);
    memcpy(tail + HALF_BYTES - sliding, bytes.data + bytes.length - sliding, sliding);
    output->printed_bytes += bytes.length;
}

const char *exec_output_text(const struct exec_output *output, struct arena *arena)
{
    if (output->printed_bytes == 0)
        return NULL;

    /* Repair lengthens the text, so the cut comes after it. */
    struct bytes kept = { output->kept, kept_bytes(output) };
    struct bytes text = bytes_of(text_repair(arena, kept, SIZE_MAX));
    if (MAX(text.length, output->printed_bytes) <= TASK_OUTPUT_BYTES_MAX)
        return text.data;

    const char *head = text_repair(arena, text, SHOWN_BYTES);
    const char *tail = g_utf8_find_next_char(text.data + text.length - SHOWN_BYTES, NULL);
    return arena_printf(arena, "%s\n[... cut from %zu bytes ...]\n%s", head, output->printed_bytes,
                        tail);
}
