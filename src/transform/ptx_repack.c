/* Repacking threads: those of a row of the grid are counted through, and dealt into flat blocks of
 * another size. Each works out the indices that it would have had.
 *
 * A few large blocks leave most multiprocessors idle, and a block of few threads leaves lanes idle.
 * Counting along y first helps where neighbours in memory are neighbours in y. */
#include "transform/ptx_regroup.h"

#include "base/list.h"
#include "bundle/lexer.h"

#define OWN "%gpurtc_"

static const char *renamed(struct arena *arena, const char *text)
{
    const char *out = "", *done = text;
    struct view name;
    for (const char *at = text; ptx_next_name(&at, &name);) {
        if (!text_matches(name, "%tid %ntid") &&
            !(text_matches(name, "%ctaid %nctaid") && at[1] == 'x'))
            continue;
        const char *start = name.data;
        out = arena_format(arena, "%s%.*s%s%.*s_%c", out, (int)(start - done), done, OWN,
                           (int)name.size - 1, start + 1, at[1]);
        done = at += strlen(".x");
    }
    return arena_format(arena, "%s%s", out, done);
}

static struct ptx_body read_start(struct arena *arena, const struct variant_recipe *recipe)
{
    const uint32_t *block = recipe->facts.block, blocks = recipe->facts.grid[0];
    const char *text = arena_format(
        arena,
        ".reg .b32 %1$srest; .reg .b32 %1$sctaid_x; .reg .b32 %1$snctaid_x; .reg .pred %1$sis_over;"
        "mov.u32 %1$srest, %%tid.x; mov.u32 %1$sctaid_x, %%ctaid.x; mov.u32 %1$snctaid_x, %3$u;"
        "mad.lo.u32 %1$srest, %1$sctaid_x, %2$u, %1$srest;"
        "setp.ge.u32 %1$sis_over, %1$srest, %4$uU; @%1$sis_over ret;",
        OWN, recipe->regrouping.threads, blocks, blocks * block[0] * block[1] * block[2]);
    for (const char *axis = recipe->transposes ? "yxz" : "xyz"; *axis; axis++)
        text = arena_format(arena,
                            "%1$s.reg .b32 %2$stid_%3$c; .reg .b32 %2$sntid_%3$c;"
                            "mov.u32 %2$sntid_%3$c, %4$u; rem.u32 %2$stid_%3$c, %2$srest, %4$u;"
                            "div.u32 %2$srest, %2$srest, %4$u;",
                            text, OWN, *axis, block[*axis - 'x']);
    return ptx_read_body(arena,
                         arena_format(arena, "%1$smov.u32 %2$sctaid_x, %2$srest;", text, OWN));
}

struct ptx_body ptx_repack(struct arena *arena, const struct ptx_body *body,
                           const struct variant_recipe *recipe)
{
    struct ptx_body out = {0};
    ptx_append(arena, &out, read_start(arena, recipe));
    for (size_t i = 0; i < body->count; i++) {
        struct ptx_statement statement = body->statements[i];
        const struct strings *operands = &body->statements[i].operands;
        statement.operands = (struct strings){0};
        for (size_t n = 0; n < operands->count; n++)
            strings_add(arena, &statement.operands, renamed(arena, operands->items[n]));
        LIST_ADD(arena, out.statements, out.count, statement);
    }
    return out;
}
