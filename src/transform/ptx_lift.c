/* Variables, branches and asm statements. */
#include "transform/ptx_lift.h"

#include "base/list.h"
#include "bundle/lexer.h"

#define LABEL_START "$L__"
#define DEPOT "__local_depot"

/* Like arithmetic, they only write their first operand. */
static const char with_result[] = "ld ldu atom shfl vote match redux activemask mma ldmatrix addc "
                                  "subc madc";
/* A computed branch has no C++, and the others need their registers left where they are. */
static const char unliftable[] = "brx wgmma tcgen05";

const char *lift_type_name(struct ptx_type type)
{
    if (type.kind == 'p')
        return "bool";
    if (type.kind == 'f')
        return type.bits == 32 ? "float" : "double";
    bool is_signed = type.kind == 's';
    if (type.bits == 8)
        return is_signed ? "signed char" : "unsigned char";
    if (type.bits == 16)
        return is_signed ? "short" : "unsigned short";
    if (type.bits == 32)
        return is_signed ? "int" : "unsigned";
    return is_signed ? "long long" : "unsigned long long";
}

const char *lift_variable(struct lifter *lifter, struct view name, struct ptx_type *type)
{
    *type = ptx_register_type(&lifter->registers, name);
    const char **variable =
        type->kind ? dictionary_enter(&lifter->declared, lifter->arena, name, sizeof *variable)
                   : NULL;
    if (variable && !*variable) {
        *variable = arena_format(lifter->arena, "ptx_%.*s", (int)name.size - 1,
                                 (const char *)name.data + 1);
        bytes_format(&lifter->declarations, "%s %s%s;\n", lift_type_name(*type), *variable,
                     lifter->initialiser);
    }
    return variable ? *variable : NULL;
}

/* ---- asm statements ---- */

enum access {
    ACCESS_READ = 1,
    ACCESS_WRITE = 2
};

struct slot {
    const char *variable;
    struct ptx_type type;
    unsigned access;
    size_t number;
};

/* In a group, or an instruction that we do not know, a register has one slot for all its uses. */
struct assembly {
    struct lifter *lifter;
    bool is_understood;
    struct slot *slots;
    size_t count;
};

static struct slot *find_slot(struct assembly *assembly, struct view name, unsigned access)
{
    struct slot wanted = {.access = access};
    wanted.variable = lift_variable(assembly->lifter, name, &wanted.type);
    if (!wanted.variable)
        return NULL;
    for (struct slot *slot = assembly->slots; slot < assembly->slots + assembly->count; slot++) {
        if (slot->variable == wanted.variable &&
            (slot->access == access || !assembly->is_understood)) {
            slot->access |= access;
            return slot;
        }
    }
    size_t count = assembly->count;
    LIST_ADD(assembly->lifter->arena, assembly->slots, assembly->count, wanted);
    return assembly->count > count ? &assembly->slots[count] : NULL;
}

/* A predicate passes as a number. NVRTC has a depot of its own. */
static void write_operand(struct assembly *assembly, const char *text, unsigned access,
                          struct bytes *out)
{
    struct view name;
    const char *done = text;
    for (const char *at = text; ptx_next_name(&at, &name); done = at) {
        const struct slot *slot = find_slot(assembly, name, access);
        const char *letters = name.data, *before = *letters == '%' ? "%" : "";
        if (strncmp(letters, DEPOT, strlen(DEPOT)) == 0)
            before = "gpurtc";
        bytes_append(out, done, (size_t)(letters - done));
        if (slot)
            bytes_format(out, slot->type.kind == 'p' ? "gpurtc_p%zu" : "%%%zu", slot->number);
        else
            bytes_format(out, "%s%.*s", before, (int)name.size, letters);
    }
    bytes_append_text(out, done);
}

static void write_statement(struct assembly *assembly, const struct ptx_statement *statement,
                            struct bytes *out)
{
    if (statement->guard && statement->depth) {
        bytes_append_text(out, "@");
        write_operand(assembly, statement->guard, ACCESS_READ, out);
        bytes_append_text(out, " ");
    }
    if (statement->kind == PTX_DIRECTIVE)
        write_operand(assembly, statement->word, ACCESS_READ, out);
    else
        bytes_append_text(out, statement->word);
    for (size_t i = 0; i < statement->operands.count; i++) {
        const char *operand = statement->operands.items[i];
        unsigned access = ACCESS_READ;
        if (i == 0 && *operand != '[')
            access = assembly->is_understood ? ACCESS_WRITE : ACCESS_READ | ACCESS_WRITE;
        bytes_append_text(out, i ? ", " : " ");
        write_operand(assembly, operand, access, out);
    }
    if (statement->kind == PTX_LABEL)
        bytes_append_text(out, ": ");
    else if (statement->kind == PTX_INSTRUCTION || statement->kind == PTX_DIRECTIVE)
        bytes_append_text(out, "; ");
}

static void number_slots(struct assembly *assembly)
{
    size_t next = 0;
    for (int outputs = 1; outputs >= 0; outputs--)
        for (struct slot *slot = assembly->slots; slot < assembly->slots + assembly->count; slot++)
            if ((slot->access != ACCESS_READ) == outputs)
                slot->number = next++;
}

static char constraint_of(struct ptx_type type)
{
    if (type.kind == 'f')
        return type.bits == 32 ? 'f' : 'd';
    if (type.bits == 64)
        return 'l';
    return type.bits == 16 ? 'h' : 'r';
}

/* The pieces of an asm statement around its instructions. */
struct frame {
    struct bytes before, entering, leaving, outputs, inputs, after;
};

/* Without the &, a result can share its register with an input of the same value, which a later
 * instruction of the group would then find changed. */
static void frame_slot(struct arena *arena, const struct slot *slot, struct frame *frame)
{
    static const char *const modifiers[] = {
        [ACCESS_READ] = "", [ACCESS_WRITE] = "=", [ACCESS_READ | ACCESS_WRITE] = "+&"};
    const char *variable = slot->variable;
    size_t number = slot->number;
    if (slot->type.kind == 'p') {
        variable = arena_format(arena, "flag%zu", number);
        bytes_format(&frame->before, "unsigned %s = %s; ", variable, slot->variable);
        bytes_format(&frame->entering, ".reg .pred gpurtc_p%zu; ", number);
        if (slot->access & ACCESS_READ)
            bytes_format(&frame->entering, "setp.ne.u32 gpurtc_p%zu, %%%zu, 0; ", number, number);
        if (slot->access & ACCESS_WRITE) {
            bytes_format(&frame->leaving, "selp.u32 %%%zu, 1, 0, gpurtc_p%zu; ", number, number);
            bytes_format(&frame->after, " %s = %s;", slot->variable, variable);
        }
    }
    struct bytes *list = slot->access & ACCESS_WRITE ? &frame->outputs : &frame->inputs;
    bytes_format(list, "%s\"%s%c\"(%s)", list->size ? ", " : "", modifiers[slot->access],
                 constraint_of(slot->type), variable);
}

static void write_assembly(struct assembly *assembly, const struct bytes *text, bool is_pure)
{
    struct lifter *lifter = assembly->lifter;
    struct frame frame = {0};
    for (size_t i = 0; i < assembly->count; i++)
        frame_slot(lifter->arena, &assembly->slots[i], &frame);
    bool is_scoped = frame.entering.size;
    bytes_format(&lifter->code, "%sasm %s(R\"ptx(%s%s%s%s%s)ptx\" : %s : %s%s);%s",
                 bytes_text(&frame.before), is_pure ? "" : "volatile", is_scoped ? "{ " : "",
                 bytes_text(&frame.entering), bytes_text(text), bytes_text(&frame.leaving),
                 is_scoped ? "}" : "", bytes_text(&frame.outputs), bytes_text(&frame.inputs),
                 is_pure ? "" : " : \"memory\"", bytes_text(&frame.after));
    struct bytes *pieces[] = {&frame.before,  &frame.entering, &frame.leaving,
                              &frame.outputs, &frame.inputs,   &frame.after};
    for (size_t i = 0; i < COUNT_OF(pieces); i++) {
        lifter->code.failed |= pieces[i]->failed;
        bytes_free(pieces[i]);
    }
}

/* A special register, such as the clock, can change by itself. */
static bool names_special_register(struct lifter *lifter, const struct ptx_statement *instruction)
{
    for (size_t i = 0; i < instruction->operands.count; i++) {
        struct view name;
        for (const char *at = instruction->operands.items[i]; ptx_next_name(&at, &name);)
            if (*(const char *)name.data == '%' &&
                !ptx_register_type(&lifter->registers, name).kind)
                return true;
    }
    return false;
}

static bool is_pure_instruction(struct lifter *lifter, const struct ptx_statement *instruction)
{
    const char *word = instruction->word;
    struct view base;
    long offset;
    if (ptx_opcode_among(word, "ld") && instruction->operands.count == 2 &&
        ptx_read_address(instruction->operands.items[1], &base, &offset))
        return ptx_has(word, "param") || ptx_name_is(base, VARIANT_TABLE);
    return ptx_is_arithmetic(word) && !ptx_has(word, "cc") &&
           !names_special_register(lifter, instruction);
}

/* The first pass finds the slots, whose numbers the second needs. */
static void lift_to_assembly(struct lifter *lifter, const struct ptx_statement *first, size_t count)
{
    bool is_instruction = first->kind == PTX_INSTRUCTION;
    struct assembly assembly = {
        lifter, .is_understood = is_instruction && (ptx_is_arithmetic(first->word) ||
                                                    ptx_opcode_among(first->word, with_result))};
    struct bytes text = {0};
    for (int pass = 0; pass < 2; pass++) {
        number_slots(&assembly);
        bytes_truncate(&text, 0);
        for (size_t i = 0; i < count; i++)
            write_statement(&assembly, &first[i], &text);
    }
    write_assembly(&assembly, &text, is_instruction && is_pure_instruction(lifter, first));
    lifter->code.failed |= text.failed;
    bytes_free(&text);
}

/* ---- Statements ---- */

static bool is_compilers_label(const char *name)
{
    return strncmp(name, LABEL_START, strlen(LABEL_START)) == 0;
}

static bool can_lift(const struct lifter *lifter, const struct ptx_statement *statement)
{
    const char *word = statement->word, *at = word;
    struct view name;
    if (statement->kind == PTX_DIRECTIVE && !statement->depth && ptx_has(word, "reg"))
        return ptx_last_type(word).kind && ptx_last_type(word).bits != 8 &&
               ptx_next_name(&at, &name) && *(const char *)name.data == '%';
    if (statement->kind == PTX_LABEL)
        return is_compilers_label(word) == !statement->depth;
    if (statement->kind != PTX_INSTRUCTION)
        return true;
    if (ptx_opcode_among(word, "bra"))
        return statement->operands.count == 1 &&
               is_compilers_label(statement->operands.items[0]) == !statement->depth;
    const char *guard = statement->depth ? NULL : statement->guard;
    if (guard && !ptx_register_type(&lifter->registers, view_of_text(guard + (*guard == '!'))).kind)
        return false;
    return !ptx_opcode_among(word, unliftable);
}

static void lift_instruction(struct lifter *lifter, const struct ptx_statement *instruction)
{
    const char *word = instruction->word, *text = NULL;
    const struct strings *operands = &instruction->operands;
    if (ptx_opcode_among(word, "bra"))
        text = arena_format(lifter->arena, "goto %s;", operands->items[0] + 1);
    else if (ptx_opcode_among(word, "ret"))
        text = "return;";
    else if (strcmp(word, "bar.sync") == 0 && operands->count == 1 &&
             !strcmp(*operands->items, "0"))
        text = "__syncthreads();";
    else
        text = lift_arithmetic(lifter, instruction);
    if (text)
        bytes_append_text(&lifter->code, text);
    else
        lift_to_assembly(lifter, instruction, 1);
}

/* NVVM takes half of a double in a group, with a spare register for the other half. */
static void lift_group(struct lifter *lifter, const struct ptx_statement *open, size_t count)
{
    bool is_split = count == 4 && *open->word && open[1].kind == PTX_DIRECTIVE &&
                    strcmp(open[2].word, "mov.b64") == 0 && !open[2].guard;
    const char *text = is_split ? lift_arithmetic(lifter, &open[2]) : NULL;
    if (text)
        bytes_append_text(&lifter->code, text);
    else
        lift_to_assembly(lifter, open, count);
}

/* Returns how many statements it took. */
static size_t lift_statement(struct lifter *lifter, const struct ptx_statement *statement,
                             size_t left)
{
    size_t count = 1;
    while (statement->kind == PTX_OPEN && count < left && statement[count++].depth)
        continue;
    const char *guard = statement->guard;
    struct ptx_type type;
    if (guard)
        bytes_format(&lifter->code, "if (%s%s) ", *guard == '!' ? "!" : "",
                     lift_variable(lifter, view_of_text(guard + (*guard == '!')), &type));
    if (statement->kind == PTX_LABEL)
        bytes_format(&lifter->code, "%s: ", statement->word + 1);
    bytes_append_text(&lifter->code, "{ ");
    if (statement->kind == PTX_INSTRUCTION)
        lift_instruction(lifter, statement);
    else if (statement->kind == PTX_OPEN)
        lift_group(lifter, statement, count);
    else if (statement->kind == PTX_DIRECTIVE && ptx_has(statement->word, "local"))
        lift_to_assembly(lifter, statement, 1);
    bytes_append_text(&lifter->code, " }\n");
    return count;
}

bool ptx_lift(struct arena *arena, const struct ptx_body *body, const struct variant_recipe *recipe,
              struct bytes *out)
{
    /* A merged copy can pass over a stretch, and would then have to clear all that it sets. */
    const char *initialiser = recipe->regrouping.merged ? "" : " = 0";
    struct lifter lifter = {arena, recipe->lifting, initialiser,
                            .registers = ptx_list_registers(arena, body)};
    if (recipe->lifting == LIFT_RECIPROCALS)
        lifter.truncated = ptx_list_truncated(arena, body);
    bool is_possible = true;
    for (size_t i = 0; i < body->count; i++)
        is_possible &= can_lift(&lifter, &body->statements[i]);
    for (size_t i = 0; is_possible && !arena->failed && i < body->count;)
        i += lift_statement(&lifter, &body->statements[i], body->count - i);
    bytes_format(out, "%s%s", bytes_text(&lifter.declarations), bytes_text(&lifter.code));
    out->failed |= lifter.declarations.failed || lifter.code.failed;
    bytes_free(&lifter.declarations);
    bytes_free(&lifter.code);
    dictionary_free(&lifter.registers);
    dictionary_free(&lifter.truncated);
    dictionary_free(&lifter.declared);
    return is_possible;
}
