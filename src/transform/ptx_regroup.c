/* Which kernels cannot tell when their blocks are merged, or their threads repacked. */
#include "transform/ptx_regroup.h"

#include "base/list.h"
#include "bundle/lexer.h"

#include <stdlib.h>
#include <sys/param.h>

/* For all the merged copies, without their tails. The driver reserves a stack for every thread that
 * the device can hold. */
enum {
    STATEMENT_LIMIT = 4000,
    STACK_LIMIT = 1024,
    SHARED_LIMIT = 48 * 1024
};

/* What one thread does by itself, beside arithmetic. */
static const char solitary[] =
    "and or xor not cnot shl shr ld ldu st red prefetch isspacep call trap";
static const char carrying[] = "addc subc madc";
static const char within_warp[] = "shfl vote match redux mma wmma ldmatrix";
/* Through these a warp could wait for another, whose turn would then never come. */
static const char *const watchful[] = {"volatile", "relaxed", "acquire", "release", "acq_rel",
                                       "mmio",     "cv",      "cg",      "arrive",  "cluster"};

/* ---- Branches ---- */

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

struct ptx_place *ptx_map_places(struct arena *arena, const struct ptx_body *body)
{
    struct ptx_place *places = arena_array(arena, body->count + 1, sizeof *places);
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

bool ptx_is_collective(const char *opcode)
{
    return ptx_opcode_among(opcode, within_warp) || ptx_opcode_among(opcode, "bar barrier");
}

struct inquiry {
    enum repacking repacking; /* if nothing, it is about merging */
    bool is_entry;
    struct dictionary registers;
    struct dictionary inner; /* the names that groups declare, unless copies would rename them */
    struct dictionary used;
};

/* The others tell a thread where or when it runs. A called function knows only its real block. */
static bool has_known_names(const char *text, const struct inquiry *inquiry, bool is_declared)
{
    struct view name;
    while (ptx_next_name(&text, &name)) {
        bool has_axis = text[0] == '.' && text[1] >= 'x' && text[1] <= 'z';
        bool stays =
            ptx_name_is(name, "%temp") ||
            (inquiry->repacking < REPACK_THREADS && text_matches(name, "%laneid %lanemask_*")) ||
            (!inquiry->repacking && text_matches(name, "%tid %ntid"));
        bool is_renamed =
            inquiry->is_entry && has_axis && text_matches(name, "%tid %ntid %ctaid %nctaid");
        bool is_register = dictionary_find(&inquiry->inner, name) ||
                           (!is_declared && ptx_register_type(&inquiry->registers, name).kind);
        if (*(const char *)name.data == '%' && !is_register && !stays && !is_renamed)
            return false;
    }
    return true;
}

static bool suits_merging(const struct ptx_statement *instruction, struct ptx_place place,
                          bool is_entry)
{
    const char *word = instruction->word;
    if (ptx_opcode_among(word, "bra ret"))
        return place.target && !instruction->depth;
    /* The copies have one carry between them, so it must not come by a branch. */
    if (ptx_opcode_among(word, carrying))
        return place.has_near_carry;
    /* It does not wait for threads that have ended, but in a copy they only end with the last. */
    return ptx_is_collective(word) && is_entry && !place.is_looped && !place.is_skipped &&
           !instruction->guard;
}

static bool suits_repacking(const char *word, enum repacking repacking)
{
    if (ptx_opcode_among(word, within_warp) || ptx_opcode_among(word, "activemask") ||
        strcmp(word, "bar.warp.sync") == 0)
        return repacking == REPACK_WARPS;
    return ptx_opcode_among(word, "bra ret exit") || ptx_opcode_among(word, carrying);
}

static bool is_safe_instruction(const struct ptx_statement *instruction, struct ptx_place place,
                                const struct inquiry *inquiry)
{
    const char *word = instruction->word;
    for (size_t i = 0; i < COUNT_OF(watchful); i++)
        if (ptx_has(word, watchful[i]))
            return false;
    if (inquiry->repacking && (ptx_has(word, "shared") || ptx_has(word, "cta")))
        return false;
    /* An asm statement's loops are not mapped. */
    if (ptx_opcode_among(word, "bra") && instruction->depth)
        return false;
    if (ptx_opcode_among(word, "atom") && instruction->operands.count)
        return (inquiry->is_entry && !place.is_looped) ||
               !ptx_names_any(instruction->operands.items[0], &inquiry->used);
    return ptx_is_arithmetic(word) || ptx_opcode_among(word, solitary) ||
           (inquiry->repacking ? suits_repacking(word, inquiry->repacking)
                               : suits_merging(instruction, place, inquiry->is_entry));
}

static bool is_safe_body(struct arena *arena, const struct ptx_body *body, enum repacking repacking,
                         bool is_entry)
{
    struct inquiry inquiry = {repacking, is_entry, ptx_list_registers(arena, body),
                              .used = ptx_list_used(arena, body)};
    for (size_t i = 0; (repacking || !is_entry) && i < body->count; i++)
        if (body->statements[i].kind == PTX_DIRECTIVE && body->statements[i].depth)
            ptx_add_names(arena, &inquiry.inner, body->statements[i].word);
    const struct ptx_place *places = ptx_map_places(arena, body);
    bool is_safe = places && !arena->failed;
    for (size_t i = 0; is_safe && i < body->count; i++) {
        const struct ptx_statement *each = &body->statements[i];
        if (each->kind == PTX_INSTRUCTION)
            is_safe = is_safe_instruction(each, places[i], &inquiry);
        else if (each->kind == PTX_DIRECTIVE && (each->depth || !is_entry))
            is_safe = !ptx_has(each->word, "shared") &&
                      (!each->depth || has_known_names(each->word, &inquiry, true));
        for (size_t n = 0; n < each->operands.count; n++)
            is_safe &= has_known_names(each->operands.items[n], &inquiry, false);
    }
    dictionary_free(&inquiry.used);
    dictionary_free(&inquiry.inner);
    dictionary_free(&inquiry.registers);
    return is_safe;
}

static bool is_safe_kernel(const struct ptx_kernel *kernel, enum repacking repacking)
{
    bool is_safe = is_safe_body(kernel->arena, &kernel->entry.body, repacking, true);
    for (size_t i = 0; is_safe && i < kernel->needed_count; i++)
        is_safe = !ptx_has(kernel->needed[i].item->head, "shared") &&
                  is_safe_body(kernel->arena, &kernel->needed[i].body, repacking, false);
    return is_safe;
}

enum repacking ptx_repack_limit(const struct ptx_kernel *kernel)
{
    if (is_safe_kernel(kernel, REPACK_THREADS))
        return REPACK_THREADS;
    return is_safe_kernel(kernel, REPACK_WARPS) ? REPACK_WARPS : REPACK_NOTHING;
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
    if (!size || size > STATEMENT_LIMIT / 2 || !is_safe_kernel(kernel, REPACK_NOTHING))
        return 1;
    size_t limit = MIN(copies_fitting(&kernel->entry.body, "local", STACK_LIMIT),
                       copies_fitting(&kernel->entry.body, "shared", SHARED_LIMIT));
    return (uint32_t)MAX(1, MIN(limit, STATEMENT_LIMIT / size));
}
