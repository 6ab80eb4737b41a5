/* The instructions that become C++ expressions. */
#include "transform/ptx_lift.h"

#include "bundle/lexer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SOURCE_LIMIT = 3
};

/* `types` has the letters of the instruction's types that the row is for. `shape` gives the type of
 * the result and then of each source: t the instruction's own, w twice as wide, n a 32-bit count,
 * p a predicate.
 *
 * In an expression, $a to $c are the sources, and $A to $C the same as unsigned numbers of at least
 * 32 bits, which wrap as PTX's do. $w is the wide type, and $n the number of bits. $f is "f" for
 * floats and "d" for doubles. */
static const struct rule {
    const char *opcode, *types, *shape, *expression;
    enum lifting least;
} rules[] = {
    {"mov", "pbsuf", "tt", "$a", LIFT_INTEGERS},
    {"selp", "bsuf", "tttp", "$c ? $a : $b", LIFT_INTEGERS},
    {"add", "su", "ttt", "$A + $B", LIFT_INTEGERS},
    {"sub", "su", "ttt", "$A - $B", LIFT_INTEGERS},
    {"mul.lo", "su", "ttt", "$A * $B", LIFT_INTEGERS},
    {"mad.lo", "su", "tttt", "$A * $B + $C", LIFT_INTEGERS},
    {"mul.wide", "su", "wtt", "($w)$a * $b", LIFT_INTEGERS},
    {"mad.wide", "su", "wttw", "(unsigned long long)(($w)$a * $b) + $C", LIFT_INTEGERS},
    {"mul.hi", "su", "ttt", "($w)$a * $b >> $n", LIFT_INTEGERS},
    {"div", "su", "ttt", "$a / $b", LIFT_INTEGERS},
    {"rem", "su", "ttt", "$a % $b", LIFT_INTEGERS},
    {"neg", "s", "tt", "0 - $A", LIFT_INTEGERS},
    {"abs", "s", "tt", "$a < 0 ? 0 - $A : $A", LIFT_INTEGERS},
    {"min", "su", "ttt", "$a < $b ? $a : $b", LIFT_INTEGERS},
    {"max", "su", "ttt", "$a > $b ? $a : $b", LIFT_INTEGERS},
    {"and", "pb", "ttt", "$a & $b", LIFT_INTEGERS},
    {"or", "pb", "ttt", "$a | $b", LIFT_INTEGERS},
    {"xor", "pb", "ttt", "$a ^ $b", LIFT_INTEGERS},
    {"not", "p", "tt", "!$a", LIFT_INTEGERS},
    {"not", "b", "tt", "~$a", LIFT_INTEGERS},
    {"shl", "b", "ttn", "$b < $n ? $A << $b : 0", LIFT_INTEGERS},
    {"shr", "bu", "ttn", "$b < $n ? $a >> $b : 0", LIFT_INTEGERS},
    {"shr", "s", "ttn", "$a >> ($b < $n ? $b : $n - 1)", LIFT_INTEGERS},
    {"setp.eq", "bsuf", "ptt", "$a == $b", LIFT_INTEGERS},
    {"setp.ne", "bsu", "ptt", "$a != $b", LIFT_INTEGERS},
    {"setp.lt", "suf", "ptt", "$a < $b", LIFT_INTEGERS},
    {"setp.le", "suf", "ptt", "$a <= $b", LIFT_INTEGERS},
    {"setp.gt", "suf", "ptt", "$a > $b", LIFT_INTEGERS},
    {"setp.ge", "suf", "ptt", "$a >= $b", LIFT_INTEGERS},
    {"setp.ne", "f", "ptt", "($a < $b) | ($a > $b)", LIFT_INTEGERS},
    {"setp.neu", "f", "ptt", "$a != $b", LIFT_INTEGERS},
    {"setp.equ", "f", "ptt", "!(($a < $b) | ($a > $b))", LIFT_INTEGERS},
    {"setp.ltu", "f", "ptt", "!($a >= $b)", LIFT_INTEGERS},
    {"setp.leu", "f", "ptt", "!($a > $b)", LIFT_INTEGERS},
    {"setp.gtu", "f", "ptt", "!($a <= $b)", LIFT_INTEGERS},
    {"setp.geu", "f", "ptt", "!($a < $b)", LIFT_INTEGERS},
    {"setp.num", "f", "ptt", "($a == $a) & ($b == $b)", LIFT_INTEGERS},
    {"setp.nan", "f", "ptt", "($a != $a) | ($b != $b)", LIFT_INTEGERS},

    /* The test is gone for a folded divisor. A reciprocal must neither overflow nor lose digits. */
    {"div.rn", "f", "ttt",
     "__builtin_expect((fabs($b) > 1e-30f) & (fabs($b) < 1e30f), 1) ? $a * (1 / $b) : $a / $b",
     LIFT_RECIPROCALS},
    {"div.rn", "f", "ttt", "$a / $b", LIFT_FLOATS},
    {"rcp.rn", "f", "tt", "1 / $a", LIFT_FLOATS},
    {"sqrt.rn", "f", "tt", "sqrt($a)", LIFT_FLOATS},
    {"add", "f", "ttt", "$a + $b", LIFT_FLOATS},
    {"sub", "f", "ttt", "$a - $b", LIFT_FLOATS},
    {"mul", "f", "ttt", "$a * $b", LIFT_FLOATS},
    {"add.rn", "f", "ttt", "__$fadd_rn($a, $b)", LIFT_FLOATS},
    {"mul.rn", "f", "ttt", "__$fmul_rn($a, $b)", LIFT_FLOATS},
    {"fma.rn", "f", "tttt", "fma($a, $b, $c)", LIFT_FLOATS},
    {"neg", "f", "tt", "-$a", LIFT_FLOATS},
    {"abs", "f", "tt", "fabs($a)", LIFT_FLOATS},
    {"cvt.rzi.f32", "f", "tt", "trunc($a)", LIFT_FLOATS},
    {"cvt.rzi.f64", "f", "tt", "trunc($a)", LIFT_FLOATS},
};

static const struct {
    const char *name, *variable;
} indices[] = {{"%tid.", "threadIdx"},
               {"%ntid.", "blockDim"},
               {"%ctaid.", "blockIdx"},
               {"%nctaid.", "gridDim"}};

static const struct ptx_type count_type = {'u', 32};

/* ---- Values ---- */

/* Between floats and integers the bits stay. Between integers it is C++'s conversion. */
static const char *reinterpreted(struct arena *arena, const char *value, struct ptx_type from,
                                 struct ptx_type to)
{
    if (from.kind == 'f' && to.kind != 'f')
        value = arena_format(
            arena, from.bits == 32 ? "__float_as_uint(%s)" : "__double_as_longlong(%s)", value);
    if (from.kind != 'f' && to.kind == 'f')
        return arena_format(
            arena, to.bits == 32 ? "__uint_as_float(%s)" : "__longlong_as_double(%s)", value);
    return arena_format(arena, "((%s)%s)", lift_type_name(to), value);
}

static const char *read_number(struct arena *arena, const char *text, struct ptx_type type)
{
    bool is_float = text[0] == '0' && text[1] && strchr("fFdD", text[1]);
    const char *digits = text + (is_float ? 2 : 0);
    char *end;
    unsigned long long value = strtoull(digits, &end, is_float ? 16 : 0);
    if (end == digits || end[*end == 'U'] != '\0')
        return NULL;
    if (is_float ? (strchr("fF", text[1]) ? 32U : 64U) != type.bits : type.kind == 'f')
        return NULL;
    return reinterpreted(arena, arena_format(arena, "0x%llxULL", value), (struct ptx_type){'u', 64},
                         type);
}

/* NULL for a symbol, a list or another special register. */
static const char *read_operand(struct lifter *lifter, const char *operand, struct ptx_type type)
{
    struct ptx_type own;
    const char *variable = lift_variable(lifter, view_of_text(operand), &own);
    if (variable)
        return reinterpreted(lifter->arena, variable, own, type);
    for (size_t i = 0; i < COUNT_OF(indices); i++)
        if (strncmp(operand, indices[i].name, strlen(indices[i].name)) == 0)
            return reinterpreted(
                lifter->arena,
                arena_format(lifter->arena, "%s%s", indices[i].variable, strchr(operand, '.')),
                count_type, type);
    return read_number(lifter->arena, operand, type);
}

static const char *assign(struct lifter *lifter, const char *operand, struct ptx_type type,
                          const char *expression)
{
    struct ptx_type own;
    const char *variable = lift_variable(lifter, view_of_text(operand), &own);
    if (!variable)
        return NULL;
    const char *value = arena_format(lifter->arena, "(%s)(%s)", lift_type_name(type), expression);
    return arena_format(lifter->arena, "%s = %s;", variable,
                        reinterpreted(lifter->arena, value, type, own));
}

/* ---- Rules ---- */

static struct ptx_type type_in_shape(char letter, struct ptx_type own)
{
    if (letter == 'w')
        return (struct ptx_type){own.kind, 2 * own.bits};
    if (letter == 'p')
        return (struct ptx_type){'p', 1};
    return letter == 'n' ? count_type : own;
}

static const char *expand(struct arena *arena, const struct rule *rule, struct ptx_type type,
                          const char *const *sources)
{
    const char *text = "";
    for (const char *at = rule->expression; *at; at += *at ? 2 : 0) {
        const char *mark = strchrnul(at, '$'), *value = "";
        char letter = *mark ? mark[1] : '\0';
        if (letter >= 'a' && letter <= 'c') {
            value = sources[letter - 'a'];
        } else if (letter >= 'A' && letter <= 'C') {
            unsigned bits = type_in_shape(rule->shape[1 + letter - 'A'], type).bits;
            value = reinterpreted(arena, sources[letter - 'A'], type,
                                  (struct ptx_type){'u', bits == 64 ? 64 : 32});
        } else if (letter == 'w') {
            value = lift_type_name(type_in_shape('w', type));
        } else if (letter == 'n') {
            value = arena_format(arena, "%u", type.bits);
        } else if (letter == 'f') {
            value = type.bits == 32 ? "f" : "d";
        }
        text = arena_format(arena, "%s%.*s%s", text, (int)(mark - at), at, value);
        at = mark;
    }
    return text;
}

static const char *apply(struct lifter *lifter, const struct rule *rule,
                         const struct strings *operands, struct ptx_type type)
{
    bool is_too_wide = type.bits == 64 && strstr(rule->expression, "$w");
    if (operands->count != strlen(rule->shape) || is_too_wide)
        return NULL;
    const char *sources[SOURCE_LIMIT] = {0};
    for (size_t i = 1; i < operands->count; i++) {
        sources[i - 1] =
            read_operand(lifter, operands->items[i], type_in_shape(rule->shape[i], type));
        if (!sources[i - 1])
            return NULL;
    }
    return assign(lifter, operands->items[0], type_in_shape(rule->shape[0], type),
                  expand(lifter->arena, rule, type, sources));
}

/* C++ converts as these do: between integers, and to the nearest float. */
static const char *lift_conversion(struct lifter *lifter, const struct ptx_statement *instruction)
{
    const char *types = instruction->word + strlen("cvt.");
    bool rounds = strncmp(types, "rn.", strlen("rn.")) == 0;
    types += rounds ? strlen("rn.") : 0;
    struct ptx_type to = ptx_type_of(types), from = ptx_last_type(types);
    bool has_two_types = to.kind && from.kind && strchr(types, '.') == strrchr(types, '.');
    bool is_plain = to.kind == 'f' ? lifter->lifting >= LIFT_FLOATS : from.kind != 'f';
    if (!has_two_types || !is_plain || instruction->operands.count != 2)
        return NULL;
    const char *source = read_operand(lifter, instruction->operands.items[1], from);
    return source ? assign(lifter, instruction->operands.items[0], to, source) : NULL;
}

/* mov.b64 joins or splits two halves. A half that is no register of the kernel's is unused. */
static const char *lift_halves(struct lifter *lifter, const struct strings *operands)
{
    struct arena *arena = lifter->arena;
    const struct ptx_type whole = {'u', 64};
    bool splits = *operands->items[0] == '{';
    struct strings halves = ptx_elements(arena, operands->items[splits ? 0 : 1]);
    if (halves.count != 2)
        return NULL;
    if (!splits) {
        const char *low = read_operand(lifter, halves.items[0], count_type);
        const char *high = read_operand(lifter, halves.items[1], count_type);
        return low && high
                   ? assign(lifter, operands->items[0], whole,
                            arena_format(arena, "(unsigned long long)%s << 32 | %s", high, low))
                   : NULL;
    }
    const char *source = read_operand(lifter, operands->items[1], whole), *text = "";
    for (int i = 0; source && i < 2; i++) {
        const char *half = assign(lifter, halves.items[i], count_type,
                                  arena_format(arena, "%s >> %d", source, 32 * i));
        bool is_unused = text_matches(view_of_text(halves.items[i]), "_ %temp tmp");
        if (!half && !is_unused)
            return NULL;
        text = arena_format(arena, "%s%s", text, half ? half : "");
    }
    return source ? text : NULL;
}

const char *lift_arithmetic(struct lifter *lifter, const struct ptx_statement *instruction)
{
    const char *word = instruction->word;
    const struct strings *operands = &instruction->operands;
    struct ptx_type type = ptx_last_type(word);
    if (!type.kind)
        return NULL;
    if (strcmp(word, "mov.b64") == 0 && operands->count == 2 &&
        (*operands->items[0] == '{' || *operands->items[1] == '{'))
        return lift_halves(lifter, operands);
    struct view opcode = {word, (size_t)(strrchr(word, '.') - word)};
    bool is_truncated =
        operands->count && dictionary_find(&lifter->truncated, view_of_text(operands->items[0]));
    enum lifting lifting = is_truncated ? LIFT_FLOATS : lifter->lifting;
    for (const struct rule *rule = rules; rule < rules + COUNT_OF(rules); rule++)
        if (ptx_name_is(opcode, rule->opcode) && strchr(rule->types, type.kind) &&
            lifting >= rule->least)
            return apply(lifter, rule, operands, type);
    return ptx_opcode_among(word, "cvt") ? lift_conversion(lifter, instruction) : NULL;
}
