/* From a member that a list, heap or timer knows, back to the object that holds it. */
#pragma once

#include <stddef.h>

#define CONTAINER_OF(pointer, type, member) \
    ((type *)(void *)((char *)(pointer)-offsetof(type, member)))
