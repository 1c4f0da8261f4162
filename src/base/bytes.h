/* A borrowed run of bytes, which may hold NULs and need not end in one. */
#pragma once

#include <stddef.h>
#include <string.h>

struct bytes {
    const char *data;
    size_t length;
};

static inline struct bytes bytes_of(const char *text)
{
    return (struct bytes){ text, strlen(text) };
}

#define KIB ((size_t)1024)
#define MIB (1024 * KIB)
