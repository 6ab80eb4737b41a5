#include "source/draft.h"

#include "base/list.h"
#include "source/adapt.h"
#include "source/attributes.h"
#include "source/host.h"
#include "source/implied.h"
#include "source/record_provenance.h"

#include <stdlib.h>

/* Spellings, with _ for a space. */
static const struct {
    const char *spellings;
    gpurtc_type scalar;
} scalars[] = {
    {"bool", GPURTC_TYPE_BOOL},
    {"char signed_char int8_t", GPURTC_TYPE_INT8},
    {"unsigned_char uchar uint8_t", GPURTC_TYPE_UINT8},
    {"short short_int signed_short int16_t", GPURTC_TYPE_INT16},
    {"unsigned_short unsigned_short_int ushort uint16_t", GPURTC_TYPE_UINT16},
    {"int signed signed_int int32_t", GPURTC_TYPE_INT32},
    {"unsigned unsigned_int uint uint32_t", GPURTC_TYPE_UINT32},
    {"long long_int long_long long_long_int int64_t ptrdiff_t intptr_t", GPURTC_TYPE_INT64},
    {"unsigned_long unsigned_long_int unsigned_long_long unsigned_long_long_int ulong uint64_t "
     "size_t uintptr_t",
     GPURTC_TYPE_UINT64},
    {"float", GPURTC_TYPE_FLOAT},
    {"double", GPURTC_TYPE_DOUBLE},
};

/* ---- Constants' places ---- */

/* The tokens on one line, without `const`. */
static const char *join_tokens(struct arena *arena, const char *start, const char *end)
{
    struct bytes out = {0};
    struct lexer lexer = lexer_within_line(start, end);
    struct token before = {0};
    for (struct token token; (token = lexer_next(&lexer)).kind;) {
        if (token_is(token, "const") && !out.size)
            continue;
        bool is_apart = out.size && token.start > token_end(before);
        bytes_format(&out, "%s%.*s", is_apart ? " " : "", (int)token.size, token.start);
        before = token;
    }
    const char *text = arena_text(arena, bytes_text(&out));
    arena->failed |= out.failed;
    bytes_free(&out);
    return text;
}

/* `lexer` stands after the word GPURTC_CONSTANT. */
static bool read_constant(struct arena *arena, struct lexer *lexer, struct constant_site *site)
{
    if (!token_is(lexer_next(lexer), "("))
        return false;
    const char *start = lexer->next;
    struct token comma = {0}, token;
    for (int depth = 1; depth && (token = lexer_next(lexer)).kind;) {
        depth += token_among(token, "( [") - token_among(token, ") ]");
        if (depth == 1 && token_is(token, ","))
            comma = token;
    }
    if (!token.kind || !comma.kind)
        return false;
    struct lexer declarator = lexer_within_line(token_end(comma), token.start);
    struct token name = lexer_next(&declarator), after = lexer_next(&declarator);
    site->type = join_tokens(arena, start, comma.start);
    site->name = join_tokens(arena, name.start, token_end(name));
    site->declarator = join_tokens(arena, name.start, token.start);
    return *site->type && name.kind == TOKEN_NAME && (!after.kind || token_is(after, "["));
}

static gpurtc_status find_constants(struct draft *draft, const struct gathered_file *file,
                                    gpurtc_error **error)
{
    static const char keyword[] = "GPURTC_CONSTANT";
    struct arena *arena = &draft->gathering.arena;
    if (file->place.origin != ORIGIN_USER || !strstr(file->text, keyword))
        return GPURTC_OK;
    struct lexer lexer = span_lexer(file, (struct span){0, file->size});
    for (struct token token; (token = lexer_next(&lexer)).kind;) {
        struct constant_site site = {.place = {file->index, {token.start - file->text, 0}}};
        if (!token_is(token, keyword))
            continue;
        if (!read_constant(arena, &lexer, &site)) {
            error_set(error, GPURTC_ERROR_COMPILE, "%s:%zu: this is no declaration of a constant",
                      gather_label(file), gather_line(file, site.place.span.begin));
            error_remedy(error, "write GPURTC_CONSTANT(type, name); with name[N] or name[] for an "
                                "array");
            return GPURTC_ERROR_COMPILE;
        }
        site.place.span.end = lexer.next - file->text;
        LIST_ADD(arena, draft->files.constants, draft->files.constant_count, site);
    }
    return GPURTC_OK;
}

static void name_constant_declarations(struct draft *draft)
{
    for (size_t i = 0; i < draft->outline.count; i++) {
        struct declaration *declaration = &draft->outline.declarations[i];
        for (size_t n = 0;
             declaration->kind == DECLARATION_CONSTANT && n < draft->files.constant_count; n++) {
            const struct constant_site *site = &draft->files.constants[n];
            if (site->place.file == declaration->file->index &&
                site->place.span.begin == declaration->span.begin)
                strings_add(&draft->gathering.arena, &declaration->names, site->name);
        }
    }
}

/* ---- Reading ---- */

static gpurtc_status gather_all(struct draft *draft, const struct strings *paths,
                                gpurtc_error **error)
{
    gather_start(&draft->gathering, &draft->recipe);
    gpurtc_status status = GPURTC_OK;
    if (!paths)
        status = gather_source(&draft->gathering, draft->recipe.path, draft->recipe.text, error);
    for (size_t i = 0; paths && i < paths->count && !status; i++)
        status = gather_source(&draft->gathering, paths->items[i], NULL, error);
    if (!status) {
        attributes_advance(&draft->gathering);
        outline_make(&draft->gathering, &draft->outline);
    }
    return !status && draft->gathering.arena.failed ? FAIL_MEMORY(error) : status;
}

/* Whether the sources must be gathered again, with more headers before them. */
static bool imply_headers(struct draft *draft)
{
    struct strings *given = &draft->recipe.forced_includes;
    struct arena *arena = &draft->bundle.arena;
    host_choose_backends(&draft->outline, draft->bundle.commands);
    if (!draft->bundle.commands[GPURTC_BACKEND_CUDA].is_supported)
        return false;
    bool is_also_c = draft->bundle.commands[GPURTC_BACKEND_OPENCL].is_supported;
    struct strings forced = implied_headers(&draft->outline, is_also_c, arena);
    if (!forced.count)
        return false;
    for (size_t i = 0; i < given->count; i++)
        strings_add(arena, &forced, given->items[i]);
    *given = forced;
    return true;
}

static void list_files(struct draft *draft)
{
    struct gathering *gathering = &draft->gathering;
    struct arena *arena = &gathering->arena;
    for (size_t i = 0; i < gathering->file_count; i++) {
        const struct gathered_file *file = gathering->files[i];
        LIST_ADD(arena, draft->files.files, draft->files.file_count,
                 (struct packed_file){file->name,
                                      {file->text, file->size},
                                      file->place.origin == ORIGIN_USER,
                                      file->is_once,
                                      file->has_guard});
    }
    for (size_t i = 0; i < gathering->sources.count; i++) {
        struct indices closure = gather_closure(gathering, gathering->sources.items[i]);
        LIST_ADD(arena, draft->files.closures, draft->files.source_count, closure);
        LIST_ADD(arena, draft->bundle.sources, draft->bundle.source_count,
                 (struct bundle_source){.file = gathering->sources.items[i]});
    }
}

gpurtc_status draft_read(struct draft *draft, const struct bundle_recipe *recipe,
                         const struct strings *paths, gpurtc_error **error)
{
    *draft =
        (struct draft){.recipe = *recipe, .bundle = {.math = recipe->math, .is_cacheable = true}};
    memcpy(draft->bundle.commands, recipe->commands, sizeof recipe->commands);
    gpurtc_status status = gather_all(draft, paths, error);
    if (!status && imply_headers(draft)) {
        gather_free(&draft->gathering);
        status = gather_all(draft, paths, error);
    }
    for (size_t i = 0; i < draft->gathering.file_count && !status; i++)
        status = find_constants(draft, draft->gathering.files[i], error);
    if (status)
        return status;
    name_constant_declarations(draft);
    adapt_sources(&draft->outline, &draft->bundle.commands[GPURTC_BACKEND_HIP]);
    list_files(draft);
    return draft->gathering.arena.failed ? FAIL_MEMORY(error) : GPURTC_OK;
}

/* ---- Tables ---- */

static bool types_equal(const struct bundle_type *a, const struct bundle_type *b)
{
    bool is_equal = a->kind == b->kind && a->size == b->size && a->scalar == b->scalar &&
                    a->element == b->element && a->length == b->length &&
                    a->field_count == b->field_count && strcmp(a->spelling, b->spelling) == 0;
    for (size_t i = 0; is_equal && i < a->field_count; i++)
        is_equal =
            a->fields[i].type == b->fields[i].type && a->fields[i].offset == b->fields[i].offset;
    return is_equal;
}

uint32_t draft_type(struct draft *draft, struct bundle_type type)
{
    struct bundle *bundle = &draft->bundle;
    for (size_t i = 0; i < bundle->type_count; i++)
        if (types_equal(&bundle->types[i], &type))
            return i;
    LIST_ADD(&draft->gathering.arena, bundle->types, bundle->type_count, type);
    return bundle->type_count - 1;
}

static struct bundle_type spelled_scalar(struct arena *arena, const char *spelling)
{
    char *key = arena_copy(arena, spelling, strlen(spelling));
    for (char *space = key; space && (space = strchr(space, ' '));)
        *space = '_';
    if (key && strncmp(key, "std::", strlen("std::")) == 0)
        key += strlen("std::");
    for (size_t i = 0; key && i < COUNT_OF(scalars); i++)
        if (text_matches(view_of_text(key), scalars[i].spellings))
            return (struct bundle_type){spelling, TYPE_SCALAR,
                                        bundle_scalar_size(scalars[i].scalar),
                                        .scalar = scalars[i].scalar};
    return (struct bundle_type){.spelling = spelling};
}

uint32_t draft_spelled_type(struct draft *draft, const struct constant_site *site)
{
    struct arena *arena = &draft->gathering.arena;
    struct bundle_type type = spelled_scalar(arena, site->type);
    const char *bounds = strchr(site->declarator, '[');
    for (const char *at = strchr(site->declarator, '\0'); bounds && at-- > bounds;) {
        if (*at != '[')
            continue;
        char *end;
        unsigned long length = strtoul(at + 1, &end, 0);
        /* A length that is no plain number is for the compiler to check. */
        if (end[strspn(end, " ")] != ']' || length > UINT32_MAX / (type.size + 1ULL))
            length = 0;
        const char *spelling = arena_format(arena, "%s%s", site->type, at);
        /* A typedef's size comes with the value, but a row's length must be known here. */
        if (type.length || !strchr(type.spelling, '['))
            type = (struct bundle_type){spelling, TYPE_ARRAY, length * type.size,
                                        .element = draft_type(draft, type), .length = length};
        else
            type = (struct bundle_type){.spelling = spelling};
    }
    return draft_type(draft, type);
}

uint32_t draft_constant(struct draft *draft, const char *name, uint32_t type)
{
    struct bundle *bundle = &draft->bundle;
    for (size_t i = 0; i < bundle->constant_count; i++)
        if (strcmp(bundle->constants[i].name, name) == 0)
            return i;
    LIST_ADD(&draft->gathering.arena, bundle->constants, bundle->constant_count,
             (struct bundle_constant){name, type});
    return bundle->constant_count - 1;
}

void draft_kernel_site(struct draft *draft, const struct declaration *kernel, const char *name)
{
    /* Bounds that a macro writes together with __global__ cannot be taken out. */
    bool is_fixed = (kernel->traits & TRAIT_BOUNDS) && !kernel->bounds.end;
    if (kernel->head.end && !is_fixed)
        LIST_ADD(
            &draft->gathering.arena, draft->files.kernels, draft->files.kernel_count,
            (struct kernel_site){name, kernel->file->index, kernel->head.begin, kernel->bounds});
}

void draft_unit(struct draft *draft, struct bundle_unit unit, struct file_spans blanks)
{
    LIST_ADD(&draft->gathering.arena, draft->bundle.units, draft->bundle.unit_count, unit);
    LIST_ADD(&draft->gathering.arena, draft->files.blanks, draft->files.unit_count, blanks);
}

gpurtc_status draft_encode(struct draft *draft, int compression_level, struct bytes *out,
                           gpurtc_error **error)
{
    provenance_record(draft);
    host_list_removed(&draft->outline, &draft->files);
    if (draft->gathering.arena.failed || draft->bundle.arena.failed)
        return FAIL_MEMORY(error);
    struct bytes packed = {0};
    gpurtc_status status =
        files_pack(&draft->files, compression_level, &draft->bundle, &packed, error);
    if (!status)
        bundle_encode(&draft->bundle, out);
    draft->bundle.packed = (struct view){0};
    bytes_free(&packed);
    return !status && out->failed ? FAIL_MEMORY(error) : status;
}

void draft_free(struct draft *draft)
{
    gather_free(&draft->gathering);
    bundle_free(&draft->bundle);
}
