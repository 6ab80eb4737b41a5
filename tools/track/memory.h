/* Arrays, in a program that ends with a message when memory runs out. */
#ifndef TRACK_MEMORY_H
#define TRACK_MEMORY_H

#include "common/tool.h"

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

/* Zeroed. Never NULL, even for no elements. */
static inline void *allocate(size_t count, size_t size)
{
    return tool_need(calloc(count ? count : 1, size));
}

#endif
