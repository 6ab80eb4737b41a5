/* Numbers as they stand in the cells of a table. */
#ifndef TRACK_NUMBERS_H
#define TRACK_NUMBERS_H

#include <stdbool.h>
#include <stdint.h>

/* What one file has shown so far. A file that shows both is ambiguous: 1,250 or 1.250? */
struct decimal_marks {
    bool has_point, has_comma;
};

/* These return NULL, or what is wrong with the text, as in "is not a number". */
const char *parse_real(const char *text, struct decimal_marks *marks, double *value);
const char *parse_integer(const char *text, struct decimal_marks *marks, int64_t *value);

#endif
