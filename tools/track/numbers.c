#include "numbers.h"

#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_NUMBER_SIZE = 128
};

const char *parse_real(const char *text, struct decimal_marks *marks, double *value)
{
    char copy[MAX_NUMBER_SIZE], *end;
    const char *comma = strchr(text, ',');
    size_t size = strlen(text) + 1;
    marks->has_point |= strchr(text, '.') != NULL;
    if (comma && size <= sizeof copy) {
        marks->has_comma = true;
        memcpy(copy, text, size);
        copy[comma - text] = '.';
        text = copy;
    }
    *value = strtod(text, &end);
    if (marks->has_point && marks->has_comma)
        return "is ambiguous, since the file's numbers have both commas and points; save them "
               "without thousands separators";
    if (end == text || *end || strpbrk(text, "xX"))
        return "is not a number";
    return fabs(*value) <= FLT_MAX ? NULL : "is not finite in single precision";
}

/* Data frames and spreadsheets write whole numbers as 12.0 or 1.2e+01. That is exact for a short
 * number; a long one has lost its last digits, and would be taken for another id. */
const char *parse_integer(const char *text, struct decimal_marks *marks, int64_t *value)
{
    char *end;
    errno = 0;
    *value = strtoll(text, &end, 10);
    if (end != text && !*end)
        return errno ? "is past the limit of a signed 64-bit integer" : NULL;
    if (strchr(".,", *end) && strlen(end) == 4 && strspn(end + 1, "0123456789") == 3)
        return "is ambiguous; save whole numbers without decimals or thousands separators";
    double real;
    const char *problem = parse_real(text, marks, &real);
    if (problem)
        return problem;
    if (real != floor(real))
        return "is not a whole number";
    if (fabs(real) >= 1e11)
        return "has been rounded as a floating-point number; save ids as integers or as text";
    *value = (int64_t)real;
    return NULL;
}
