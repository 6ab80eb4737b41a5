#include "request/constant.h"

#include "bundle/render.h"
#include "request/scalar.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Numbers given as text may be written as an initialiser. */
#define SEPARATORS " \t\r\n,;{}[]"

/* To the type that only the compiler knows. */
#define CAST "(" RENDER_TYPE ")"

/* The largest finite half. */
#define HALF_MAX 65504

/* What a type that only the compiler knows must hold. */
struct range {
    bool is_used;
    bool needs_real; /* some number is no integer of 64 bits */
    int64_t least;
    uint64_t greatest;
    double magnitude; /* the largest that is finite */
};

/* A walk over a declared type, taking each number from the caller's bytes or text. */
struct walk {
    const struct bundle *bundle;
    const struct bundle_type *declared;
    const gpurtc_constant *given;
    char *words; /* what is left of the text; NULL for bytes */
    struct bytes out;
    struct range range;
    gpurtc_error **error;
};

static gpurtc_status write_value(struct walk *walk, uint32_t index, size_t offset, int depth);

/* The bytes that a type takes, or 0 if they are not known. */
static size_t size_of(const struct walk *walk, const struct bundle_type *type)
{
    size_t count = 1;
    for (; type->kind == TYPE_ARRAY && count <= CONSTANT_SIZE_LIMIT;
         type = &walk->bundle->types[type->element])
        count *= type->length;
    if (count > CONSTANT_SIZE_LIMIT)
        return SIZE_MAX;
    bool is_told = type->kind == TYPE_OPAQUE && scalar_is_type(walk->given->type);
    return count * (is_told ? scalar_size(walk->given->type) : type->size);
}

static bool has_words(struct walk *walk)
{
    walk->words += strspn(walk->words, SEPARATORS);
    return *walk->words;
}

static gpurtc_status take_word(struct walk *walk, gpurtc_type scalar, uint64_t *bits)
{
    if (!has_words(walk))
        return FAIL(walk->error, GPURTC_ERROR_ARGUMENT, "it needs more numbers than were given");
    const char *word = walk->words;
    walk->words += strcspn(word, SEPARATORS);
    if (*walk->words)
        *walk->words++ = '\0';
    if (!scalar_parse(scalar, word, bits))
        return FAIL(walk->error, GPURTC_ERROR_ARGUMENT, "\"%.64s\" is not a value of type %s", word,
                    scalar_name(scalar));
    return GPURTC_OK;
}

static gpurtc_status take_bytes(struct walk *walk, gpurtc_type scalar, size_t offset,
                                uint64_t *bits)
{
    const gpurtc_constant *given = walk->given;
    if (given->type != GPURTC_TYPE_DECLARED && given->type != scalar)
        return FAIL(walk->error, GPURTC_ERROR_ARGUMENT, "it is declared as %s but given as %s",
                    scalar_name(scalar), scalar_name(given->type));
    if (offset + scalar_size(scalar) > given->size)
        return FAIL(walk->error, GPURTC_ERROR_ARGUMENT, "the %zu bytes given are too few",
                    given->size);
    *bits = scalar_load(scalar, (const char *)given->value + offset);
    return GPURTC_OK;
}

/* A typedef, an enumeration or a macro in a source that was given at run time. A lone number in
 * bytes is written as it is, since the type may be a class that is made from one. */
static bool is_left_to_compiler(const struct walk *walk, const struct bundle_type *type)
{
    return type->kind == TYPE_OPAQUE && !walk->bundle->is_reflected &&
           !strchr(type->spelling, '[') && (walk->words || type != walk->declared);
}

/* The type that keeps the next word's value. */
static gpurtc_type type_of_word(struct walk *walk)
{
    static const gpurtc_type exact[] = {GPURTC_TYPE_INT64, GPURTC_TYPE_UINT64, GPURTC_TYPE_BOOL};
    if (!has_words(walk))
        return GPURTC_TYPE_DOUBLE;
    char *end = walk->words + strcspn(walk->words, SEPARATORS), separator = *end;
    *end = '\0';
    size_t i = 0;
    for (uint64_t bits; i < COUNT_OF(exact) && !scalar_parse(exact[i], walk->words, &bits);)
        i++;
    *end = separator;
    return i < COUNT_OF(exact) ? exact[i] : GPURTC_TYPE_DOUBLE;
}

static void widen(struct range *range, long double number)
{
    range->is_used = true;
    if (isfinite(number) && fabsl(number) > range->magnitude)
        range->magnitude = (double)fabsl(number);
    bool is_in_64_bits = number >= INT64_MIN && number <= UINT64_MAX;
    if (!is_in_64_bits || number != (number < 0 ? (long double)(int64_t)number : (uint64_t)number))
        range->needs_real = true;
    else if (number < range->least)
        range->least = (int64_t)number;
    else if (number > range->greatest)
        range->greatest = (uint64_t)number;
}

/* Adds that the type keeps a negative int64_t, or a positive uint64_t. */
static void write_round_trip(struct bytes *out, gpurtc_type scalar, uint64_t bits)
{
    bool is_negative = scalar == GPURTC_TYPE_INT64;
    bytes_append_text(out, is_negative ? "&((long)" CAST : "&((unsigned long)" CAST);
    scalar_write(out, scalar, bits);
    bytes_append_text(out, "==");
    scalar_write(out, scalar, bits);
    /* A number of the other sign can have the same bits. */
    bytes_append_text(out, is_negative ? ")&(" CAST "1>" CAST : ")&(" CAST "0<" CAST);
    scalar_write(out, scalar, bits);
    bytes_append_text(out, ")");
}

/* A real type may round, but not overflow. Any other must keep both ends of the range. Only casts
 * and comparisons serve every enumeration, and Clang warns of && between constants. */
static void write_condition(struct bytes *out, const struct range *range)
{
    static const char is_real[] = "((" CAST "0.5f>" CAST "0)&(" CAST "0.5f<" CAST "1))";
    int real_size = range->magnitude > FLT_MAX ? 8 : range->magnitude > HALF_MAX ? 4 : 2;
    bytes_format(out, RENDER_CONDITION "%s?sizeof" CAST ">=%d:%d", is_real, real_size,
                 !range->needs_real);
    if (range->least && !range->needs_real)
        write_round_trip(out, GPURTC_TYPE_INT64, (uint64_t)range->least);
    if (range->greatest && !range->needs_real)
        write_round_trip(out, GPURTC_TYPE_UINT64, range->greatest);
}

static gpurtc_status write_scalar(struct walk *walk, const struct bundle_type *type, size_t offset)
{
    gpurtc_type scalar = type->kind == TYPE_SCALAR ? type->scalar : walk->given->type;
    bool is_unknown = is_left_to_compiler(walk, type);
    if (is_unknown && walk->words)
        scalar = type_of_word(walk);
    if (!scalar_is_type(scalar) || type->kind == TYPE_POINTER) {
        error_set(walk->error, GPURTC_ERROR_ARGUMENT, "the type %s cannot be written as a constant",
                  type->spelling);
        error_remedy(walk->error, walk->bundle->is_reflected
                                      ? "use numbers, and arrays and plain structs of them"
                                      : "set the constant's `type`; a struct needs gpurtc-embed");
        return GPURTC_ERROR_ARGUMENT;
    }
    uint64_t bits = 0;
    gpurtc_status status =
        walk->words ? take_word(walk, scalar, &bits) : take_bytes(walk, scalar, offset, &bits);
    if (status)
        return status;
    if (is_unknown) {
        widen(&walk->range, scalar_value(scalar, bits));
        bytes_append_text(&walk->out, CAST);
    }
    if (type->is_enum)
        bytes_format(&walk->out, "(%s)", type->spelling);
    scalar_write(&walk->out, scalar, bits);
    return GPURTC_OK;
}

static gpurtc_status write_array(struct walk *walk, const struct bundle_type *type, size_t offset,
                                 int depth)
{
    size_t step = size_of(walk, &walk->bundle->types[type->element]);
    gpurtc_status status = GPURTC_OK;
    bool has_more = true;
    for (size_t i = 0; has_more && !status; i++) {
        bytes_append(&walk->out, i ? "," : "{", 1);
        status = write_value(walk, type->element, offset + i * step, depth + 1);
        if (type->length)
            has_more = i + 1 < type->length;
        else
            has_more = walk->words ? has_words(walk) : offset + (i + 1) * step < walk->given->size;
    }
    bytes_append(&walk->out, "}", 1);
    return status;
}

static gpurtc_status write_struct(struct walk *walk, const struct bundle_type *type, size_t offset,
                                  int depth)
{
    bytes_append(&walk->out, "{", 1);
    for (size_t i = 0; i < type->field_count; i++) {
        const struct bundle_field *field = &type->fields[i];
        bytes_append(&walk->out, ",", i > 0);
        gpurtc_status status = write_value(walk, field->type, offset + field->offset, depth + 1);
        if (status) {
            error_context(walk->error, "field %s", field->name);
            return status;
        }
    }
    bytes_append(&walk->out, "}", 1);
    return GPURTC_OK;
}

static gpurtc_status write_value(struct walk *walk, uint32_t index, size_t offset, int depth)
{
    if (walk->out.failed)
        return FAIL_MEMORY(walk->error);
    if (depth > CONSTANT_DEPTH_LIMIT || walk->out.size > 8 * (size_t)CONSTANT_SIZE_LIMIT)
        return FAIL(walk->error, GPURTC_ERROR_LIMIT,
                    "it is past the limits of %d bytes and %d levels of nesting",
                    CONSTANT_SIZE_LIMIT, CONSTANT_DEPTH_LIMIT);
    const struct bundle_type *type = &walk->bundle->types[index];
    if (type->kind == TYPE_ARRAY)
        return write_array(walk, type, offset, depth);
    if (type->kind == TYPE_STRUCT)
        return write_struct(walk, type, offset, depth);
    return write_scalar(walk, type, offset);
}

static gpurtc_status check_given(const struct walk *walk, const struct bundle_type *type)
{
    const gpurtc_constant *given = walk->given;
    if (!given->value || !given->size)
        return FAIL(walk->error, GPURTC_ERROR_ARGUMENT, "its value is empty");
    if ((unsigned)given->type > GPURTC_TYPE_DOUBLE)
        return FAIL(walk->error, GPURTC_ERROR_ARGUMENT, "%d is not a gpurtc_type", given->type);
    if (given->size > CONSTANT_SIZE_LIMIT)
        return FAIL(walk->error, GPURTC_ERROR_LIMIT, "its %zu bytes are past the limit of %d",
                    given->size, CONSTANT_SIZE_LIMIT);
    size_t size = size_of(walk, type);
    if (given->type != GPURTC_TYPE_TEXT && size && size != given->size)
        return FAIL(walk->error, GPURTC_ERROR_ARGUMENT,
                    "it is declared as %s, which takes %zu bytes, but %zu were given",
                    type->spelling, size, given->size);
    return GPURTC_OK;
}

static gpurtc_status render_one(const struct bundle *bundle, uint32_t type,
                                const gpurtc_constant *given, struct arena *arena,
                                const char **value, gpurtc_error **error)
{
    struct walk walk = {bundle, &bundle->types[type], given, .error = error};
    gpurtc_status status = check_given(&walk, walk.declared);
    if (status)
        return status;
    char *text = given->type == GPURTC_TYPE_TEXT ? strndup(given->value, given->size) : NULL;
    if (given->type == GPURTC_TYPE_TEXT && !text)
        return FAIL_MEMORY(error);
    walk.words = text;
    status = write_value(&walk, type, 0, 0);
    if (!status && text && has_words(&walk))
        status = FAIL(error, GPURTC_ERROR_ARGUMENT, "\"%.64s\" is more than %s holds", walk.words,
                      bundle->types[type].spelling);
    if (walk.range.is_used)
        write_condition(&walk.out, &walk.range);
    if (!status)
        *value = arena_text(arena, bytes_text(&walk.out));
    if (!status && (walk.out.failed || arena->failed))
        status = FAIL_MEMORY(error);
    bytes_free(&walk.out);
    free(text);
    return status;
}

static gpurtc_status fail_unknown(const struct bundle *bundle, const char *name,
                                  gpurtc_error **error)
{
    struct bytes names = {0};
    for (size_t i = 0; i < bundle->constant_count; i++)
        bytes_format(&names, "%s%s", i ? ", " : "", bundle->constants[i].name);
    error_set(error, GPURTC_ERROR_NOT_FOUND, "%s declares no constant named %s", bundle->name,
              name);
    if (names.size)
        error_remedy(error, "it has %s", bytes_text(&names));
    else
        error_remedy(error, "declare it with GPURTC_CONSTANT(type, %s);", name);
    bytes_free(&names);
    return GPURTC_ERROR_NOT_FOUND;
}

/* Several sources of a bundle may each declare the name. */
static gpurtc_status render_named(const struct bundle *bundle, const gpurtc_constant *given,
                                  struct arena *arena, const char **values, gpurtc_error **error)
{
    bool is_declared = false;
    for (size_t i = 0; i < bundle->constant_count; i++) {
        if (strcmp(bundle->constants[i].name, given->name) != 0)
            continue;
        is_declared = true;
        gpurtc_status status =
            render_one(bundle, bundle->constants[i].type, given, arena, &values[i], error);
        if (status) {
            error_context(error, "constant %s", given->name);
            return status;
        }
    }
    return is_declared ? GPURTC_OK : fail_unknown(bundle, given->name, error);
}

gpurtc_status constants_render(const struct bundle *bundle, const gpurtc_constant *constants,
                               size_t count, struct arena *arena, const char **values,
                               gpurtc_error **error)
{
    gpurtc_status status = GPURTC_OK;
    for (size_t i = 0; i < count && !status; i++) {
        if (!constants || !constants[i].name)
            return FAIL(error, GPURTC_ERROR_ARGUMENT, "constant number %zu has no name", i + 1);
        status = render_named(bundle, &constants[i], arena, values, error);
    }
    return status;
}
