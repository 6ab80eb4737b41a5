/* Merging blocks: each thread does the work of its namesakes in several neighbouring blocks.
 *
 * A thread that loads one number, and stores one, spends its life waiting. With several loads under
 * way it waits only once. So the body is copied for each block, with registers and shared memory of
 * its own, and cut into stretches where it first needs what it has loaded. The copies take turns,
 * stretch by stretch. Each keeps its own order, so this is one of the ways in which the blocks
 * could have run anyway, and it takes nothing for granted about their memory.
 *
 * A branch to a later stretch leaves its target's place in the copy's RESUME register. Many a loop
 * over the grid has only one turn, so a loop is cut too. A copy that branches back to an earlier
 * stretch drops out, and finishes in its tail: an uncut body after all the stretches. */
#include "transform/ptx_variant.h"

#include "base/list.h"
#include "bundle/lexer.h"

#include <stdlib.h>
#include <sys/param.h>

#define BLOCK "%gpurtc_block"
#define BLOCKS "%gpurtc_blocks"
#define RESUME "%gpurtc_resume"
#define SKIPS "%gpurtc_skips"

enum {
    STRETCH_LIMIT = 8,
    /* In all the copies, without their tails. The driver reserves a stack for every thread that the
     * device can hold. */
    STATEMENT_LIMIT = 4000,
    STACK_LIMIT = 1024,
    SHARED_LIMIT = 48 * 1024
};

static const char own_registers[] =
    ".reg .b32 " BLOCK "; .reg .b32 " BLOCKS "; .reg .b32 " RESUME "; .reg .pred " SKIPS ";";

/* What one thread does by itself, beside arithmetic. */
static const char solitary[] =
    "and or xor not cnot shl shr ld ldu st red prefetch isspacep call trap";
static const char carrying[] = "addc subc madc";
/* These wait for other threads, unless those have ended. In a copy they only end with the last. */
static const char collective[] = "bar barrier shfl vote match redux mma wmma ldmatrix";
/* Through these a block could wait for another, whose turn would then never come. */
static const char *const watchful[] = {"volatile", "relaxed", "acquire", "acq_rel", "mmio",
                                       "cv",       "cg",      "arrive",  "cluster"};

/* ---- Branches ---- */

/* What passes over the place before a statement. */
struct place {
    bool is_looped, is_skipped, holds_carry;
    bool has_near_carry; /* set since the last label */
    bool starts_tail;
    size_t target;       /* of the statement, if it is a branch or a return; else 0 */
    size_t first_branch; /* to the statement, counted from 1; 0 if there is none */
};

static size_t find_target(const struct ptx_body *body, const struct dictionary *labels,
                          size_t index)
{
    const struct ptx_statement *statement = &body->statements[index];
    if (statement->kind != PTX_INSTRUCTION)
        return 0;
    if (ptx_opcode_among(statement->word, "ret exit"))
        return body->count;
    if (!ptx_opcode_among(statement->word, "bra") || statement->operands.count != 1)
        return 0;
    const size_t *label = dictionary_find(labels, view_of_text(statement->operands.items[0]));
    return label ? *label : 0;
}

/* One for each statement, and one for the end. No branch leads to the first, a declaration. */
static struct place *map_places(struct arena *arena, const struct ptx_body *body)
{
    struct place *places = arena_array(arena, body->count + 1, sizeof *places);
    struct dictionary labels = {0};
    for (size_t i = 0; i < body->count; i++) {
        const struct ptx_statement *each = &body->statements[i];
        size_t *index = each->kind == PTX_LABEL && !each->depth
                            ? dictionary_enter(&labels, arena, view_of_text(each->word), sizeof i)
                            : NULL;
        if (index)
            *index = i;
    }
    size_t reach = 0, carry = 0, label = 0;
    for (size_t i = 0; places && i < body->count; i++) {
        const char *word = body->statements[i].word;
        size_t target = places[i].target = find_target(body, &labels, i);
        places[i].is_skipped = i < reach;
        reach = target > reach ? target : reach;
        if (target && !places[target].first_branch)
            places[target].first_branch = i + 1;
        for (size_t n = target + 1; target && n <= i; n++)
            places[n].is_looped = true;
        for (size_t n = carry + 1; ptx_opcode_among(word, carrying) && n <= i; n++)
            places[n].holds_carry = true;
        places[i].has_near_carry = carry > label;
        label = body->statements[i].kind == PTX_LABEL ? i : label;
        carry = ptx_has(word, "cc") ? i : carry;
    }
    dictionary_free(&labels);
    return places;
}

/* ---- Which kernels ---- */

/* The others tell a thread where or when it runs. A called function knows nothing of the copies. */
static bool has_known_names(const char *text, const struct dictionary *registers, bool is_entry)
{
    struct view name;
    while (ptx_next_name(&text, &name)) {
        bool has_axis = text[0] == '.' && text[1] >= 'x' && text[1] <= 'z';
        if (*(const char *)name.data == '%' && !ptx_register_type(registers, name).kind &&
            !text_matches(name, "%temp %tid %ntid") &&
            !(is_entry && has_axis && text_matches(name, "%ctaid %nctaid")))
            return false;
    }
    return true;
}

static bool is_safe_instruction(const struct ptx_statement *instruction, struct place place,
                                bool is_entry)
{
    const char *word = instruction->word;
    for (size_t i = 0; i < COUNT_OF(watchful); i++)
        if (ptx_has(word, watchful[i]))
            return false;
    if (ptx_opcode_among(word, "bra ret"))
        return place.target && !instruction->depth;
    if (ptx_opcode_among(word, "atom"))
        return is_entry && !place.is_looped;
    /* The copies have one carry between them, so it must not come by a branch. */
    if (ptx_opcode_among(word, carrying))
        return place.has_near_carry;
    if (ptx_opcode_among(word, collective))
        return is_entry && !place.is_looped && !place.is_skipped && !instruction->guard;
    return ptx_is_arithmetic(word) || ptx_opcode_among(word, solitary);
}

static bool is_safe_body(struct arena *arena, const struct ptx_body *body, bool is_entry)
{
    struct dictionary registers = ptx_list_registers(arena, body), none = {0};
    const struct place *places = map_places(arena, body);
    bool is_safe = places;
    for (size_t i = 0; is_safe && i < body->count; i++) {
        const struct ptx_statement *each = &body->statements[i];
        if (each->kind == PTX_INSTRUCTION)
            is_safe = is_safe_instruction(each, places[i], is_entry);
        else if (each->kind == PTX_DIRECTIVE && (each->depth || !is_entry))
            is_safe = !ptx_has(each->word, "shared") &&
                      (!each->depth || has_known_names(each->word, &none, false));
        for (size_t n = 0; n < each->operands.count; n++)
            is_safe &= has_known_names(each->operands.items[n], &registers, is_entry);
    }
    dictionary_free(&registers);
    return is_safe;
}

/* NVVM declares every array as one of bytes. */
static size_t copies_fitting(const struct ptx_body *body, const char *space, size_t room)
{
    size_t size = 0;
    for (const struct ptx_statement *each = body->statements; each < body->statements + body->count;
         each++)
        if (ptx_is_declaration(each) && ptx_has(each->word, space) && strchr(each->word, '['))
            size += strtoul(strchr(each->word, '[') + 1, NULL, 10);
    return size ? room / size : SIZE_MAX;
}

uint32_t ptx_merge_limit(const struct ptx_kernel *kernel)
{
    size_t size = kernel->entry.body.count;
    bool is_safe = size && size <= STATEMENT_LIMIT / 2 &&
                   is_safe_body(kernel->arena, &kernel->entry.body, true);
    for (size_t i = 0; is_safe && i < kernel->needed_count; i++)
        is_safe = !ptx_has(kernel->needed[i].item->head, "shared") &&
                  is_safe_body(kernel->arena, &kernel->needed[i].body, false);
    if (!is_safe)
        return 1;
    size_t limit = MIN(copies_fitting(&kernel->entry.body, "local", STACK_LIMIT),
                       copies_fitting(&kernel->entry.body, "shared", SHARED_LIMIT));
    return (uint32_t)MAX(1, MIN(limit, STATEMENT_LIMIT / size));
}

/* ---- Stretches ---- */

/* A variable's fixed place is the same for all threads, and so is in the cache. */
static bool loads_from_afar(const struct ptx_statement *statement)
{
    const char *word = statement->word;
    return statement->kind == PTX_INSTRUCTION && statement->operands.count >= 2 &&
           !strstr(statement->operands.items[1], VARIABLE_ADDRESS) &&
           ptx_opcode_among(word, "ld ldu") && !ptx_has(word, "param") &&
           !ptx_has(word, "shared") && !ptx_has(word, "local") && !ptx_has(word, "const");
}

static bool names_any(const struct ptx_statement *statement, const struct dictionary *names)
{
    struct view name;
    for (size_t i = 0; i < statement->operands.count; i++)
        for (const char *at = statement->operands.items[i]; ptx_next_name(&at, &name);)
            if (dictionary_find(names, name))
                return true;
    return false;
}

static void add_names(struct arena *arena, struct dictionary *names, const char *text)
{
    struct view name;
    while (ptx_next_name(&text, &name))
        dictionary_enter(names, arena, name, 1);
}

static bool has_collective(const struct ptx_body *body)
{
    bool has_any = false;
    for (size_t i = 0; i < body->count; i++)
        has_any |= ptx_opcode_among(body->statements[i].word, collective);
    return has_any;
}

/* Sets where each ends, and returns how many there are. A thread in its tail would miss the others
 * at a barrier. */
static size_t find_stretches(struct arena *arena, const struct ptx_body *body,
                             const struct place *places, size_t ends[STRETCH_LIMIT])
{
    struct dictionary awaited = {0};
    bool may_cut_loops = !has_collective(body);
    size_t count = 0, start = 0; /* of the statement, or of the group that it is in */
    for (size_t i = 0; i < body->count && count + 1 < STRETCH_LIMIT; i++) {
        const struct ptx_statement *each = &body->statements[i];
        start = each->depth ? start : i;
        if (names_any(each, &awaited)) {
            bool is_new = !count || start > ends[count - 1];
            if (is_new && (may_cut_loops || !places[start].is_looped) && !places[start].holds_carry)
                ends[count++] = start;
            dictionary_free(&awaited);
            awaited = (struct dictionary){0};
        }
        if (loads_from_afar(each))
            add_names(arena, &awaited, each->operands.items[0]);
    }
    dictionary_free(&awaited);
    ends[count] = body->count;
    return count + 1;
}

/* ---- Copies ---- */

struct copier {
    struct arena *arena;
    const struct ptx_body *body;
    struct place *places;
    struct dictionary registers, names, labels; /* of which each copy has its own */
    struct merging merging;
    uint32_t copy;
    bool is_in_tail;
    struct ptx_body out;
};

/* A register's number must stay at its end, and a label's start as it is. */
static const char *own_name(const struct copier *copier, struct view name)
{
    const char *letters = name.data;
    if (*letters == '%')
        return arena_format(copier->arena, "%%copy%u_%.*s", copier->copy, (int)name.size - 1,
                            letters + 1);
    return arena_format(copier->arena, "%.*s_%s%u", (int)name.size, letters,
                        copier->is_in_tail && dictionary_find(&copier->labels, name) ? "tail"
                                                                                     : "copy",
                        copier->copy);
}

static const char *renamed(const struct copier *copier, const char *text)
{
    const char *out = "", *done = text;
    struct view name;
    for (const char *at = text; ptx_next_name(&at, &name);) {
        const char *start = name.data;
        if (text_matches(name, "%ctaid %nctaid") && at[1] == (char)('x' + copier->merging.axis)) {
            name = view_of_text(ptx_name_is(name, "%ctaid") ? BLOCK : BLOCKS);
            at += strlen(".x");
        }
        if (!dictionary_find(&copier->names, name) && !dictionary_find(&copier->labels, name) &&
            !ptx_register_type(&copier->registers, name).kind)
            continue;
        out = arena_format(copier->arena, "%s%.*s%s", out, (int)(start - done), done,
                           own_name(copier, name));
        done = at;
    }
    return arena_format(copier->arena, "%s%s", out, done);
}

static void add_copy(struct copier *copier, struct ptx_statement statement)
{
    struct strings operands = statement.operands;
    statement.operands = (struct strings){0};
    for (size_t i = 0; i < operands.count; i++)
        strings_add(copier->arena, &statement.operands, renamed(copier, operands.items[i]));
    if (statement.guard)
        statement.guard = renamed(copier, statement.guard);
    if (statement.kind != PTX_INSTRUCTION)
        statement.word = renamed(copier, statement.word);
    LIST_ADD(copier->arena, copier->out.statements, copier->out.count, statement);
}

static void add_text(struct copier *copier, const char *guard, const char *text)
{
    struct ptx_body added = ptx_read_body(copier->arena, text);
    for (size_t i = 0; i < added.count; i++) {
        added.statements[i].guard = guard ? guard : added.statements[i].guard;
        add_copy(copier, added.statements[i]);
    }
}

/* The last block may have fewer blocks to stand for than copies. */
static void add_start(struct copier *copier, uint32_t blocks)
{
    struct arena *arena = copier->arena;
    add_text(copier, NULL, own_registers);
    for (size_t i = 0; i < copier->body->count; i++)
        if (ptx_is_declaration(&copier->body->statements[i]))
            add_copy(copier, copier->body->statements[i]);
    const char *block = own_name(copier, view_of_text(BLOCK));
    struct ptx_body own = ptx_read_body(
        arena, arena_format(arena, "mov.u32 %s, %%ctaid.%c;", block, 'x' + copier->merging.axis));
    for (size_t i = 0; i < own.count; i++)
        LIST_ADD(arena, copier->out.statements, copier->out.count, own.statements[i]);
    add_text(copier, NULL,
             arena_format(arena,
                          "mad.lo.u32 %s, %s, %u, %u; mov.u32 %s, %u; setp.ge.u32 %s, %s, %s;"
                          "selp.u32 %s, %zu, 0, %s;",
                          BLOCK, BLOCK, copier->merging.count, copier->copy, BLOCKS, blocks, SKIPS,
                          BLOCK, BLOCKS, RESUME, copier->body->count, SKIPS));
}

static void add_resumption(struct copier *copier, const char *test, size_t place, const char *label)
{
    add_text(copier, NULL,
             arena_format(copier->arena, "setp.%s.u32 %s, %s, %zu; @%s bra %s;", test, SKIPS,
                          RESUME, place, SKIPS, label));
}

/* For a tail, RESUME holds the place counted on from the body's end. */
static void add_statements(struct copier *copier, size_t start, size_t end, const char *leave)
{
    const struct ptx_statement *statements = copier->body->statements;
    for (size_t i = start; i < end; i++) {
        size_t target = copier->places[i].target;
        if (target && target < start) {
            copier->places[target].starts_tail = true;
            target += copier->body->count;
        }
        if (target >= end)
            add_text(
                copier, statements[i].guard,
                arena_format(copier->arena, "mov.u32 %s, %zu; bra %s;", RESUME, target, leave));
        else if (!ptx_is_declaration(&statements[i]))
            add_copy(copier, statements[i]);
    }
    add_text(copier, NULL, arena_format(copier->arena, "%s:", leave));
}

static void add_stretch(struct copier *copier, size_t start, size_t end)
{
    const char *leave = arena_format(copier->arena, "$L__gpurtc_%zu_%u", end, copier->copy);
    add_resumption(copier, "ge", end, leave);
    for (size_t i = start; i < end; i++)
        if (copier->places[i].first_branch && copier->places[i].first_branch <= start)
            add_resumption(copier, "eq", i, copier->body->statements[i].word);
    add_statements(copier, start, end, leave);
}

static void add_tail(struct copier *copier)
{
    const char *leave = arena_format(copier->arena, "$L__gpurtc_tail_%u", copier->copy);
    size_t end = copier->body->count, before = copier->out.count;
    copier->is_in_tail = true;
    for (size_t i = 0; i < end; i++)
        if (copier->places[i].starts_tail)
            add_resumption(copier, "eq", end + i, copier->body->statements[i].word);
    if (copier->out.count == before)
        return;
    add_text(copier, NULL, arena_format(copier->arena, "bra %s;", leave));
    add_statements(copier, 0, end, leave);
}

struct ptx_body ptx_merge(struct arena *arena, const struct ptx_body *body,
                          const struct variant_recipe *recipe)
{
    struct copier copier = {arena, body, map_places(arena, body), ptx_list_registers(arena, body),
                            .merging = recipe->merging};
    add_names(arena, &copier.names, own_registers);
    for (const struct ptx_statement *each = body->statements; each < body->statements + body->count;
         each++)
        if (ptx_is_declaration(each))
            add_names(arena, &copier.names, each->word);
        else if (each->kind == PTX_LABEL && !each->depth)
            add_names(arena, &copier.labels, each->word);
    size_t ends[STRETCH_LIMIT];
    size_t count = copier.places ? find_stretches(arena, body, copier.places, ends) : 0;
    for (copier.copy = 0; copier.copy < recipe->merging.count; copier.copy++)
        add_start(&copier, recipe->facts.grid[recipe->merging.axis]);
    for (size_t i = 0; i < count; i++)
        for (copier.copy = 0; copier.copy < recipe->merging.count; copier.copy++)
            add_stretch(&copier, i ? ends[i - 1] : 0, ends[i]);
    for (copier.copy = 0; count && copier.copy < recipe->merging.count; copier.copy++)
        add_tail(&copier);
    add_text(&copier, NULL, "ret;");
    dictionary_free(&copier.labels);
    dictionary_free(&copier.registers);
    dictionary_free(&copier.names);
    return copier.out;
}
