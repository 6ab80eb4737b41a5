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
#include "transform/ptx_regroup.h"

#include "base/list.h"
#include "bundle/lexer.h"

#define BLOCK "%gpurtc_block"
#define BLOCKS "%gpurtc_blocks"
#define RESUME "%gpurtc_resume"
#define SKIPS "%gpurtc_skips"

enum {
    STRETCH_LIMIT = 8
};

static const char own_registers[] =
    ".reg .b32 " BLOCK "; .reg .b32 " BLOCKS "; .reg .b32 " RESUME "; .reg .pred " SKIPS ";";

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
    bool has_any = false;
    for (size_t i = 0; i < statement->operands.count; i++)
        has_any |= ptx_names_any(statement->operands.items[i], names);
    return has_any;
}

static bool has_collective(const struct ptx_body *body)
{
    bool has_any = false;
    for (size_t i = 0; i < body->count; i++)
        has_any |= ptx_is_collective(body->statements[i].word);
    return has_any;
}

/* Sets where each ends, and returns how many there are. A thread in its tail would miss the others
 * at a barrier. */
static size_t find_stretches(struct arena *arena, const struct ptx_body *body,
                             const struct ptx_place *places, size_t ends[STRETCH_LIMIT])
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
            ptx_add_names(arena, &awaited, each->operands.items[0]);
    }
    dictionary_free(&awaited);
    ends[count] = body->count;
    return count + 1;
}

/* ---- Copies ---- */

struct copier {
    struct arena *arena;
    const struct ptx_body *body;
    struct ptx_place *places;
    struct dictionary registers, names, labels; /* of which each copy has its own */
    struct regrouping regrouping;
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
        if (text_matches(name, "%ctaid %nctaid") &&
            at[1] == (char)('x' + copier->regrouping.axis)) {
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
    const char *move =
        arena_format(arena, "mov.u32 %s, %%ctaid.%c;", block, 'x' + copier->regrouping.axis);
    ptx_append(arena, &copier->out, ptx_read_body(arena, move));
    add_text(copier, NULL,
             arena_format(arena,
                          "mad.lo.u32 %s, %s, %u, %u; mov.u32 %s, %u; setp.ge.u32 %s, %s, %s;"
                          "selp.u32 %s, %zu, 0, %s;",
                          BLOCK, BLOCK, copier->regrouping.merged, copier->copy, BLOCKS, blocks,
                          SKIPS, BLOCK, BLOCKS, RESUME, copier->body->count, SKIPS));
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
    struct copier copier = {arena, body, ptx_map_places(arena, body),
                            ptx_list_registers(arena, body), .regrouping = recipe->regrouping};
    ptx_add_names(arena, &copier.names, own_registers);
    for (const struct ptx_statement *each = body->statements; each < body->statements + body->count;
         each++)
        if (ptx_is_declaration(each))
            ptx_add_names(arena, &copier.names, each->word);
        else if (each->kind == PTX_LABEL && !each->depth)
            ptx_add_names(arena, &copier.labels, each->word);
    size_t ends[STRETCH_LIMIT];
    size_t count = copier.places ? find_stretches(arena, body, copier.places, ends) : 0;
    for (copier.copy = 0; copier.copy < recipe->regrouping.merged; copier.copy++)
        add_start(&copier, recipe->facts.grid[recipe->regrouping.axis]);
    for (size_t i = 0; i < count; i++)
        for (copier.copy = 0; copier.copy < recipe->regrouping.merged; copier.copy++)
            add_stretch(&copier, i ? ends[i - 1] : 0, ends[i]);
    for (copier.copy = 0; count && copier.copy < recipe->regrouping.merged; copier.copy++)
        add_tail(&copier);
    add_text(&copier, NULL, "ret;");
    dictionary_free(&copier.labels);
    dictionary_free(&copier.registers);
    dictionary_free(&copier.names);
    return copier.out;
}
