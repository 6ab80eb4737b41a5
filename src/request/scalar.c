#include "request/scalar.h"

#include "base/plain.h"

#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const struct scalar {
    const char *name;
    const char *suffix; /* of a literal; `long` has 64 bits on every target */
    unsigned size;
    bool is_signed;
    unsigned fraction_bits; /* 0 for an integer */
} scalars[] = {
    [GPURTC_TYPE_BOOL] = {"bool", "", 1, false, 0},
    [GPURTC_TYPE_INT8] = {"int8_t", "", 1, true, 0},
    [GPURTC_TYPE_UINT8] = {"uint8_t", "", 1, false, 0},
    [GPURTC_TYPE_INT16] = {"int16_t", "", 2, true, 0},
    [GPURTC_TYPE_UINT16] = {"uint16_t", "", 2, false, 0},
    [GPURTC_TYPE_INT32] = {"int32_t", "", 4, true, 0},
    [GPURTC_TYPE_UINT32] = {"uint32_t", "U", 4, false, 0},
    [GPURTC_TYPE_INT64] = {"int64_t", "L", 8, true, 0},
    [GPURTC_TYPE_UINT64] = {"uint64_t", "UL", 8, false, 0},
    [GPURTC_TYPE_FLOAT] = {"float", "f", 4, true, 23},
    [GPURTC_TYPE_DOUBLE] = {"double", "", 8, true, 52},
};

bool scalar_is_type(gpurtc_type type)
{
    return type >= GPURTC_TYPE_BOOL && type <= GPURTC_TYPE_DOUBLE;
}

size_t scalar_size(gpurtc_type type)
{
    return scalars[type].size;
}

const char *scalar_name(gpurtc_type type)
{
    return scalars[type].name;
}

static uint64_t sign_bit(const struct scalar *scalar)
{
    return (uint64_t)1 << (8 * scalar->size - 1);
}

static uint64_t all_bits(const struct scalar *scalar)
{
    return 2 * sign_bit(scalar) - 1;
}

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the host's byte order is the GPUs'");

uint64_t scalar_load(gpurtc_type type, const void *place)
{
    uint64_t bits = 0;
    memcpy(&bits, place, scalars[type].size);
    return type == GPURTC_TYPE_BOOL ? bits != 0 : bits;
}

_Static_assert(LDBL_MANT_DIG >= 64, "a long double holds every scalar exactly");

long double scalar_value(gpurtc_type type, uint64_t bits)
{
    const struct scalar *scalar = &scalars[type];
    union {
        uint64_t bits;
        float narrow;
        double wide;
    } number = {bits};
    if (scalar->fraction_bits)
        return type == GPURTC_TYPE_FLOAT ? number.narrow : number.wide;
    bool is_negative = scalar->is_signed && (bits & sign_bit(scalar));
    return is_negative ? -(long double)((0 - bits) & all_bits(scalar)) : (long double)bits;
}

static bool parse_floating(gpurtc_type type, const char *word, uint64_t *bits)
{
    locale_t plain = plain_locale();
    char *end;
    errno = 0;
    /* Rounding to double first could round a float twice. */
    float narrow = type == GPURTC_TYPE_FLOAT ? strtof_l(word, &end, plain) : 0;
    double wide = type == GPURTC_TYPE_FLOAT ? narrow : strtod_l(word, &end, plain);
    bool overflowed = errno == ERANGE && isinf(wide);
    *bits = type == GPURTC_TYPE_FLOAT ? scalar_load(type, &narrow) : scalar_load(type, &wide);
    return end != word && !overflowed && (!*end || plain_equal(end, "f"));
}

static bool parse_integer(const struct scalar *scalar, const char *word, uint64_t *bits)
{
    bool is_negative = *word == '-';
    word += is_negative || *word == '+';
    char *end;
    errno = 0;
    /* A leading zero is not octal here: people pad numbers. */
    uint64_t magnitude = strtoull(word, &end, plain_starts(word, "0x") ? 16 : 10);
    uint64_t largest = scalar->is_signed ? sign_bit(scalar) - !is_negative : all_bits(scalar);
    if (is_negative && !scalar->is_signed)
        largest = 0;
    *bits = (is_negative ? 0 - magnitude : magnitude) & all_bits(scalar);
    return *word >= '0' && *word <= '9' && !errno && magnitude <= largest &&
           !end[strspn(end, "uUlL")];
}

bool scalar_parse(gpurtc_type type, const char *word, uint64_t *bits)
{
    if (type == GPURTC_TYPE_BOOL) {
        *bits = plain_equal(word, "true") || strcmp(word, "1") == 0;
        return *bits || plain_equal(word, "false") || strcmp(word, "0") == 0;
    }
    if (scalars[type].fraction_bits)
        return parse_floating(type, word, bits);
    return parse_integer(&scalars[type], word, bits);
}

/* A detector has thousands of numbers, and every warm start writes them: printf is too slow,
 * and so are calls to stpcpy. */
static inline char *put(char *text, const char *piece)
{
    while (*piece)
        *text++ = *piece++;
    return text;
}

static inline char *write_digits(char *text, uint64_t value, unsigned base)
{
    char digits[20];
    size_t count = 0;
    do {
        digits[count++] = "0123456789abcdef"[value % base];
        value /= base;
    } while (value);
    while (count)
        *text++ = digits[--count];
    return text;
}

static char *write_integer(char *text, const struct scalar *scalar, uint64_t bits)
{
    if (!scalar->is_signed || !(bits & sign_bit(scalar)))
        return put(write_digits(text, bits, 10), scalar->suffix);
    /* The least integer has no literal: its magnitude does not fit the type. */
    bool is_least = bits == sign_bit(scalar);
    uint64_t magnitude = (0 - bits) & all_bits(scalar);
    text = write_digits(put(text, is_least ? "(-" : "-"), magnitude - is_least, 10);
    return put(put(text, scalar->suffix), is_least ? "-1)" : "");
}

/* Infinities and NaNs have no literal, and NVRTC lacks __builtin_huge_val and __builtin_nan. */
static char *write_special(char *text, const struct scalar *scalar, uint64_t bits)
{
    text = put(put(put(text, "__builtin_bit_cast("), scalar->name), ",0x");
    return put(write_digits(text, bits, 16), scalar->size == sizeof(float) ? "U)" : "UL)");
}

/* A whole hexadecimal number times a power of two: exact, and with no decimal point. */
static char *write_floating(char *text, const struct scalar *scalar, uint64_t bits)
{
    uint64_t hidden = (uint64_t)1 << scalar->fraction_bits;
    uint64_t fraction = bits & (hidden - 1);
    int biased = (int)((bits & ~sign_bit(scalar)) >> scalar->fraction_bits);
    int infinite = (int)((sign_bit(scalar) - 1) >> scalar->fraction_bits);
    if (biased == infinite)
        return write_special(text, scalar, bits);
    if (bits & sign_bit(scalar))
        *text++ = '-';

    uint64_t whole = biased ? hidden | fraction : fraction;
    int power = 0;
    if (whole) {
        int zeros = __builtin_ctzll(whole);
        whole >>= zeros;
        power = (biased ? biased : 1) - infinite / 2 - (int)scalar->fraction_bits + zeros;
    }
    text = put(write_digits(put(text, "0x"), whole, 16), power < 0 ? "p-" : "p");
    return put(write_digits(text, (uint64_t)abs(power), 10), scalar->suffix);
}

void scalar_write(struct bytes *out, gpurtc_type type, uint64_t bits)
{
    /* Much of a large struct is unused. */
    if (!bits) {
        bytes_append(out, "0", 1);
        return;
    }
    const struct scalar *scalar = &scalars[type];
    char text[64];
    char *end = scalar->fraction_bits ? write_floating(text, scalar, bits)
                                      : write_integer(text, scalar, bits);
    bytes_append(out, text, (size_t)(end - text));
}

bool scalar_read(gpurtc_type type, const char **text, uint64_t *bits)
{
    const char *start = *text;
    bool is_least = *start == '(', is_special = *start == '_';
    size_t length = strcspn(start, is_least || is_special ? ")" : ",}");
    char word[64];
    if (length >= sizeof word)
        return false;
    *(char *)mempcpy(word, start, length) = '\0';
    *text = start + length + (start[length] == ')');
    if (is_least)
        *bits = sign_bit(&scalars[type]);
    else if (is_special)
        return strchr(word, ',') && scalar_parse(GPURTC_TYPE_UINT64, strchr(word, ',') + 1, bits);
    return is_least || scalar_parse(type, word, bits);
}
