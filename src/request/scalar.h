/* Single numbers: read from text, and written as literals, whatever the host's locale. */
#ifndef GPURTC_REQUEST_SCALAR_H
#define GPURTC_REQUEST_SCALAR_H

#include "base/bytes.h"

/* The types here are GPURTC_TYPE_BOOL to GPURTC_TYPE_DOUBLE. A value is its bits, zero-extended. */
bool scalar_is_type(gpurtc_type type);
size_t scalar_size(gpurtc_type type);
const char *scalar_name(gpurtc_type type);

uint64_t scalar_load(gpurtc_type type, const void *place);
/* The number that the bits stand for, exactly. */
long double scalar_value(gpurtc_type type, uint64_t bits);
/* False if `word` is not a number of that type. */
bool scalar_parse(gpurtc_type type, const char *word, uint64_t *bits);
/* Appends a constant expression for CUDA, HIP and OpenCL C. */
void scalar_write(struct bytes *out, gpurtc_type type, uint64_t bits);
/* Reads back what scalar_write appended, and moves `*text` past it. False if it is anything else.
 */
bool scalar_read(gpurtc_type type, const char **text, uint64_t *bits);

#endif
