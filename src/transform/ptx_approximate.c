/* Faster arithmetic that is off by a last bit or two, for a learning run with a tolerance. */
#include "transform/ptx_variant.h"

#include "base/list.h"
#include "bundle/lexer.h"

#define POWER "__internal_accurate_pow"

/* As nvcc's --prec-div=false and --prec-sqrt=false have them. */
static const struct {
    const char *exact, *close;
} approximations[] = {
    {"div.rn.f32", "div.full.f32"},     {"div.rn.ftz.f32", "div.full.ftz.f32"},
    {"rcp.rn.f32", "rcp.approx.f32"},   {"rcp.rn.ftz.f32", "rcp.approx.ftz.f32"},
    {"sqrt.rn.f32", "sqrt.approx.f32"}, {"sqrt.rn.ftz.f32", "sqrt.approx.ftz.f32"},
};

static const char squaring[] =
    "{ .reg .f64 base; .reg .pred is_square; setp.eq.f64 is_square, %s, 0d4000000000000000;"
    "ld.param.f64 base, [" POWER "_param_0]; mul.rn.f64 base, base, base;"
    "@is_square st.param.f64 [func_retval0], base; @is_square ret; }";

/* Returns whether any was new. */
static bool add_sources(struct arena *arena, const struct ptx_statement *instruction,
                        struct dictionary *names)
{
    bool has_added = false;
    struct view name;
    for (size_t i = 1; i < instruction->operands.count; i++)
        for (const char *at = instruction->operands.items[i]; ptx_next_name(&at, &name);)
            has_added |= !dictionary_find(names, name) && dictionary_enter(names, arena, name, 1);
    return has_added;
}

struct dictionary ptx_list_truncated(struct arena *arena, const struct ptx_body *body)
{
    struct dictionary names = {0};
    for (bool has_added = true; has_added;) {
        has_added = false;
        for (size_t i = body->count; i-- > 0;) {
            const struct ptx_statement *each = &body->statements[i];
            if (each->operands.count >= 2 && ptx_is_arithmetic(each->word) &&
                (text_matches(view_of_text(each->word), "cvt.rzi.* cvt.rmi.* cvt.rpi.*") ||
                 dictionary_find(&names, view_of_text(each->operands.items[0]))))
                has_added |= add_sources(arena, each, &names);
        }
    }
    return names;
}

/* The last statement before `end` with that opcode and, unless it is NULL, that result. */
static const struct ptx_statement *find_last(const struct ptx_body *body,
                                             const struct ptx_statement *end, const char *word,
                                             const char *result)
{
    while (end && end-- > body->statements)
        if (strcmp(end->word, word) == 0 && end->operands.count >= 2 &&
            (!result || strcmp(end->operands.items[0], result) == 0))
            return end;
    return NULL;
}

/* CUDA's pow for doubles takes an exponent apart, clamps it, joins it, and then multiplies it with
 * the logarithm. NVVM makes it a constant in there if all the calls agree on it. */
static const struct ptx_statement *find_exponent(const struct ptx_body *body)
{
    const struct ptx_statement *product =
        find_last(body, body->statements + body->count, "mul.rn.f64", NULL);
    const struct ptx_statement *joining = find_last(body, product, "mov.b64", NULL);
    const struct ptx_statement *parting = find_last(body, joining, "mov.b64", NULL);
    if (!parting || product->operands.count != 3 ||
        strcmp(joining->operands.items[0], product->operands.items[2]) != 0)
        return NULL;
    const char *exponent = parting->operands.items[1];
    const struct ptx_statement *load = find_last(body, parting, "ld.param.f64", exponent);
    if (load)
        return strstr(load->operands.items[1], POWER "_param_1") ? load : NULL;
    const struct ptx_statement *move = find_last(body, parting, "mov.f64", exponent);
    return move && *move->operands.items[1] == '0' ? move : NULL;
}

/* The callers deal with the sign and with the special values. */
static void add_squaring(struct arena *arena, const struct ptx_statement *exponent,
                         struct ptx_body *out)
{
    LIST_ADD(arena, out->statements, out->count, *exponent);
    const char *text = arena_format(arena, squaring, exponent->operands.items[0]);
    ptx_append(arena, out, ptx_read_body(arena, text));
}

struct ptx_body ptx_approximate(struct arena *arena, const char *name, const struct ptx_body *body)
{
    const struct ptx_statement *exponent = strcmp(name, POWER) == 0 ? find_exponent(body) : NULL;
    struct dictionary truncated = ptx_list_truncated(arena, body);
    struct ptx_body out = {0};
    for (size_t i = 0; i < body->count; i++) {
        struct ptx_statement statement = body->statements[i];
        if (exponent && !ptx_is_declaration(&statement)) {
            add_squaring(arena, exponent, &out);
            exponent = NULL;
        }
        for (size_t n = 0; n < COUNT_OF(approximations) && !statement.depth; n++)
            if (strcmp(statement.word, approximations[n].exact) == 0 && statement.operands.count &&
                !dictionary_find(&truncated, view_of_text(statement.operands.items[0])))
                statement.word = approximations[n].close;
        LIST_ADD(arena, out.statements, out.count, statement);
    }
    dictionary_free(&truncated);
    return out;
}
