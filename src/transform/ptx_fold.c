#include "transform/ptx_variant.h"

#include "base/list.h"
#include "bundle/lexer.h"

#include <inttypes.h>

#define LABEL_START "$L__"

static const char own_registers[] =
    ".reg .b64 " VARIABLE_ADDRESS "; .reg .b32 %gpurtc_word; .reg .pred %gpurtc_differs;";

struct editor {
    const struct ptx_kernel *kernel;
    const struct variant_recipe *recipe; /* NULL in a called function */
    bool knows_constants;
    struct ptx_body out;
};

/* Adds statements in the same group and under the same guard as `beside`, which may be NULL. */
static void add_text(struct editor *editor, const struct ptx_statement *beside, const char *text)
{
    struct arena *arena = editor->kernel->arena;
    struct ptx_body added = ptx_read_body(arena, text);
    for (size_t i = 0; i < added.count; i++) {
        struct ptx_statement statement = added.statements[i];
        if (beside) {
            statement.guard = beside->guard;
            statement.depth = beside->depth;
        }
        LIST_ADD(arena, editor->out.statements, editor->out.count, statement);
    }
}

static const char *replaced(struct arena *arena, const char *text, struct view part, const char *by)
{
    const char *start = part.data;
    return arena_format(arena, "%.*s%s%s", (int)(start - text), text, by, start + part.size);
}

/* ---- Variables ---- */

static bool find_variable(const struct ptx_kernel *kernel, struct view name, uint32_t *index)
{
    for (*index = 0; *index < kernel->variables.count; ++*index)
        if (ptx_name_is(name, kernel->variables.items[*index]))
            return true;
    return false;
}

static void add_address(struct editor *editor, const struct ptx_statement *beside, uint32_t index)
{
    add_text(editor, beside,
             arena_format(editor->kernel->arena, "ld.const.u64 %s, [" VARIANT_TABLE "+%zu];",
                          VARIABLE_ADDRESS, index * sizeof(uint64_t)));
}

/* Another module's constants can only be read as global memory. */
static void add_bound(struct editor *editor, const struct ptx_statement *original)
{
    struct arena *arena = editor->kernel->arena;
    struct ptx_statement statement = *original;
    statement.operands = (struct strings){0};
    for (size_t i = 0; i < original->operands.count; i++) {
        const char *operand = original->operands.items[i], *at = operand;
        struct view name;
        uint32_t index;
        if (ptx_next_name(&at, &name) && find_variable(editor->kernel, name, &index)) {
            add_address(editor, original, index);
            operand = replaced(arena, operand, name, VARIABLE_ADDRESS);
        }
        strings_add(arena, &statement.operands, operand);
    }
    const char *word = statement.word;
    if (statement.kind == PTX_INSTRUCTION && ptx_has(word, "const"))
        statement.word =
            replaced(arena, word, (struct view){strstr(word, ".const"), strlen(".const")},
                     ptx_opcode_among(word, "ld") ? ".global.nc" : ".global");
    LIST_ADD(arena, editor->out.statements, editor->out.count, statement);
}

struct ptx_body ptx_bind_variables(const struct ptx_kernel *kernel, const struct ptx_body *body)
{
    struct editor editor = {.kernel = kernel};
    add_text(&editor, NULL, own_registers);
    for (size_t i = 0; i < body->count; i++)
        add_bound(&editor, &body->statements[i]);
    return editor.out;
}

/* ---- Loads of what is known. Each stays, and its result is then overwritten. ---- */

/* A load extends a signed value to its register. */
static void add_value(struct editor *editor, const struct ptx_statement *load, const char *result,
                      uint64_t value)
{
    struct ptx_type type = ptx_last_type(load->word);
    unsigned bits = ptx_register_type(&editor->kernel->registers, view_of_text(result)).bits;
    if (bits < type.bits || bits < 16)
        return;
    if (type.kind == 's' && value >> (type.bits - 1))
        value |= UINT64_MAX << (type.bits - 1);
    value &= UINT64_MAX >> (64 - bits);
    add_text(
        editor, load,
        arena_format(editor->kernel->arena, "mov.b%u %s, 0x%" PRIx64 "U;", bits, result, value));
}

static void fold_fields(struct editor *editor, const struct ptx_statement *load)
{
    struct arena *arena = editor->kernel->arena;
    const struct facts *facts = &editor->recipe->facts;
    uint32_t parameter, offset, size = ptx_last_type(load->word).bits / 8;
    if (!ptx_flow_loads_parameter(editor->kernel, load, &parameter, &offset))
        return;
    struct strings results = ptx_elements(arena, load->operands.items[0]);
    for (size_t i = 0; i < results.count; i++, offset += size) {
        const char *result = results.items[i];
        for (const struct fact *fact = facts->items; fact < facts->items + facts->count; fact++) {
            if (fact->parameter != parameter || fact->offset != offset || fact->size != size)
                continue;
            if (fact->kind == FACT_VALUE)
                add_value(editor, load, result, fact->value);
            else if (fact->kind == FACT_ALIGNMENT)
                add_text(editor, load,
                         arena_format(arena, "and.b64 %s, %s, -%" PRIu64 ";", result, result,
                                      fact->value));
        }
    }
}

static bool loads_constant(const struct ptx_kernel *kernel, const struct ptx_statement *load,
                           struct constant_word *first)
{
    struct view base;
    long offset;
    if (load->kind != PTX_INSTRUCTION || load->operands.count != 2 ||
        !ptx_opcode_among(load->word, "ld") || !ptx_has(load->word, "const") ||
        ptx_last_type(load->word).bits < 32 ||
        !ptx_read_address(load->operands.items[1], &base, &offset) || offset < 0)
        return false;
    first->offset = (uint32_t)offset;
    return find_variable(kernel, base, &first->variable);
}

static const struct constant_word *find_word(const struct constant_words *words,
                                             struct constant_word wanted)
{
    for (size_t i = 0; i < words->count; i++)
        if (words->items[i].variable == wanted.variable && words->items[i].offset == wanted.offset)
            return &words->items[i];
    return NULL;
}

struct constant_words ptx_list_constants(const struct ptx_kernel *kernel)
{
    struct constant_words words = {0};
    for (size_t i = 0; i < kernel->entry.body.count; i++) {
        const struct ptx_statement *load = &kernel->entry.body.statements[i];
        struct constant_word word = {0};
        if (!loads_constant(kernel, load, &word))
            continue;
        size_t count = ptx_elements(kernel->arena, load->operands.items[0]).count *
                       ptx_last_type(load->word).bits / 32;
        for (; count--; word.offset += sizeof word.value)
            if (!find_word(&words, word))
                LIST_ADD(kernel->arena, words.items, words.count, word);
    }
    return words;
}

static void fold_constants(struct editor *editor, const struct ptx_statement *load)
{
    struct constant_word place;
    if (!editor->knows_constants || !loads_constant(editor->kernel, load, &place))
        return;
    struct strings results = ptx_elements(editor->kernel->arena, load->operands.items[0]);
    for (size_t i = 0; i < results.count; i++) {
        uint64_t value = 0;
        bool is_known = true;
        for (unsigned bit = 0; bit < ptx_last_type(load->word).bits; bit += 32) {
            const struct constant_word *word = find_word(&editor->recipe->constants, place);
            is_known &= word != NULL;
            value |= (uint64_t)(word ? word->value : 0) << bit;
            place.offset += sizeof place.value;
        }
        if (is_known)
            add_value(editor, load, results.items[i], value);
    }
}

static void fold_sizes(struct editor *editor, const struct ptx_statement *move)
{
    if (!ptx_opcode_among(move->word, "mov") || move->operands.count != 2)
        return;
    const char *from = move->operands.items[1], *dot = strchr(from, '.');
    if (!dot || dot[1] < 'x' || dot[1] > 'z')
        return;
    struct view name = {from, (size_t)(dot - from)};
    const struct facts *facts = &editor->recipe->facts;
    uint32_t size = 0;
    if (text_matches(name, "%ntid %tid"))
        size = facts->block[dot[1] - 'x'];
    else if (text_matches(name, "%nctaid %ctaid"))
        size = facts->grid[dot[1] - 'x'];
    bool is_index = text_matches(name, "%tid %ctaid");
    bool fits = ptx_last_type(move->word).bits == 32 || size <= INT16_MAX;
    if (is_index ? size == 1 : size && fits)
        add_value(editor, move, move->operands.items[0], is_index ? 0 : size);
}

/* ---- Pointers that nothing writes through ---- */

static uint64_t origins_with(const struct editor *editor, enum fact_kind kind)
{
    const struct facts *facts = &editor->recipe->facts;
    uint64_t origins = 0;
    for (size_t i = 0; i < editor->kernel->field_count && i < ORIGIN_FIELDS; i++) {
        const struct ptx_field *field = &editor->kernel->fields[i];
        for (const struct fact *fact = facts->items; fact < facts->items + facts->count; fact++)
            if (fact->kind == kind && fact->parameter == field->parameter &&
                fact->offset == field->offset && fact->size == field->size)
                origins |= UINT64_C(1) << i;
    }
    return origins;
}

/* Being apart counts only if the guard sees every pointer that is written through. A field with a
 * known value is no pointer, but an offset from one. */
static uint64_t origins_unchanging(const struct editor *editor)
{
    uint64_t apart = origins_with(editor, FACT_APART);
    uint64_t written = origins_with(editor, FACT_WRITTEN) & ~origins_with(editor, FACT_VALUE);
    bool counts =
        apart && !editor->kernel->may_acquire && ptx_flow_writes_only(editor->kernel, written);
    return counts ? apart : 0;
}

/* ptxas may move such a load past any store. */
static void mark_unchanging(const struct editor *editor, struct ptx_statement *load,
                            const struct ptx_bases *apart)
{
    static const char plain[] = "ld.global.";
    if (load->depth || strncmp(load->word, plain, strlen(plain)) != 0 ||
        load->operands.count != 2 || !ptx_flow_is_based(apart, load->operands.items[1]))
        return;
    const char *rest = load->word + strlen(plain);
    bool has_no_qualifier = ptx_type_of(rest).kind || text_matches(view_of_text(rest), "v2.* v4.*");
    uint64_t origins = ptx_flow_origins(editor->kernel, load->operands.items[1]);
    if (has_no_qualifier && !(origins & ~(apart->origins | origins_with(editor, FACT_VALUE))))
        load->word = arena_format(editor->kernel->arena, "%snc.%s", plain, rest);
}

/* ---- The body ---- */

static const char *relabelled(const struct editor *editor, const char *name)
{
    bool is_second_copy = editor->recipe->constants.count && !editor->knows_constants;
    if (!is_second_copy || strncmp(name, LABEL_START, strlen(LABEL_START)) != 0)
        return name;
    return arena_format(editor->kernel->arena, "%s_unfolded", name);
}

static void add_code(struct editor *editor)
{
    const struct ptx_body *body = &editor->kernel->entry.body;
    struct ptx_bases apart = ptx_flow_find_bases(editor->kernel, origins_unchanging(editor));
    for (size_t i = 0; i < body->count; i++) {
        struct ptx_statement statement = body->statements[i];
        const char *target = "";
        if (ptx_is_declaration(&statement))
            continue;
        statement.word = relabelled(editor, statement.word);
        if (ptx_opcode_among(statement.word, "bra") && statement.operands.count == 1) {
            target = relabelled(editor, statement.operands.items[0]);
            statement.operands.items = &target;
        }
        mark_unchanging(editor, &statement, &apart);
        add_bound(editor, &statement);
        if (statement.kind != PTX_INSTRUCTION)
            continue;
        fold_fields(editor, &statement);
        fold_constants(editor, &statement);
        fold_sizes(editor, &statement);
    }
    add_text(editor, NULL, "ret;");
    dictionary_free(&apart.doubted);
}

static void add_constant_guard(struct editor *editor)
{
    const struct constant_words *words = &editor->recipe->constants;
    add_text(editor, NULL, "mov.pred %gpurtc_differs, 0;");
    for (const struct constant_word *word = words->items; word < words->items + words->count;
         word++) {
        add_address(editor, NULL, word->variable);
        add_text(
            editor, NULL,
            arena_format(editor->kernel->arena,
                         "ld.global.nc.u32 %%gpurtc_word, [%s+%u];"
                         "setp.ne.or.u32 %%gpurtc_differs, %%gpurtc_word, %uU, %%gpurtc_differs;",
                         VARIABLE_ADDRESS, word->offset, word->value));
    }
    add_text(editor, NULL, "@%gpurtc_differs bra " LABEL_START "unfolded;");
}

struct ptx_body ptx_fold(const struct ptx_kernel *kernel, const struct variant_recipe *recipe)
{
    struct editor editor = {kernel, recipe, .knows_constants = recipe->constants.count > 0};
    add_text(&editor, NULL, own_registers);
    for (size_t i = 0; i < kernel->entry.body.count; i++)
        if (ptx_is_declaration(&kernel->entry.body.statements[i]))
            add_bound(&editor, &kernel->entry.body.statements[i]);
    if (editor.knows_constants) {
        add_constant_guard(&editor);
        add_code(&editor);
        add_text(&editor, NULL, LABEL_START "unfolded:");
        editor.knows_constants = false;
    }
    add_code(&editor);
    return editor.out;
}
