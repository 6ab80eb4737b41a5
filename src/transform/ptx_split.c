/* Splitting blocks: the same warps run in more and smaller blocks.
 *
 * A few large blocks leave most multiprocessors idle, and a large block holds its registers until
 * its slowest warp has ended. The parts of a block are neighbours along x, and each thread works
 * out the indices that it would have had. */
#include "transform/ptx_regroup.h"

#include "base/list.h"

#define OWN "%gpurtc_"

static const char *renamed(struct arena *arena, const char *text, uint32_t axis)
{
    const char *out = "", *done = text;
    struct view name;
    for (const char *at = text; ptx_next_name(&at, &name);) {
        bool is_of_grid = ptx_name_is(name, "%ctaid") || ptx_name_is(name, "%nctaid");
        bool is_of_block = ptx_name_is(name, "%tid") || ptx_name_is(name, "%ntid");
        if ((!is_of_grid && !is_of_block) || at[1] != (char)('x' + (is_of_grid ? 0 : axis)))
            continue;
        const char *start = name.data;
        out = arena_format(arena, "%s%.*s%s%.*s", out, (int)(start - done), done, OWN,
                           (int)name.size - 1, start + 1);
        done = at += strlen(".x");
    }
    return arena_format(arena, "%s%s", out, done);
}

static struct ptx_body read_start(struct arena *arena, const struct variant_recipe *recipe)
{
    uint32_t axis = recipe->regrouping.axis, parts = recipe->regrouping.parts;
    uint32_t size = recipe->facts.block[axis];
    return ptx_read_body(
        arena, arena_format(arena,
                            ".reg .b32 %1$stid; .reg .b32 %1$sntid; .reg .b32 %1$sctaid;"
                            ".reg .b32 %1$snctaid; .reg .b32 %1$spart;"
                            "mov.u32 %1$stid, %%tid.%2$c; mov.u32 %1$sctaid, %%ctaid.x;"
                            "rem.u32 %1$spart, %1$sctaid, %3$u; div.u32 %1$sctaid, %1$sctaid, %3$u;"
                            "mad.lo.u32 %1$stid, %1$spart, %4$u, %1$stid;"
                            "mov.u32 %1$sntid, %5$u; mov.u32 %1$snctaid, %6$u;",
                            OWN, 'x' + axis, parts, size / parts, size, recipe->facts.grid[0]));
}

struct ptx_body ptx_split(struct arena *arena, const struct ptx_body *body,
                          const struct variant_recipe *recipe)
{
    struct ptx_body start = read_start(arena, recipe), out = {0};
    for (size_t i = 0; i < start.count; i++)
        LIST_ADD(arena, out.statements, out.count, start.statements[i]);
    for (size_t i = 0; i < body->count; i++) {
        struct ptx_statement statement = body->statements[i];
        const struct strings *operands = &body->statements[i].operands;
        statement.operands = (struct strings){0};
        for (size_t n = 0; n < operands->count; n++)
            strings_add(arena, &statement.operands,
                        renamed(arena, operands->items[n], recipe->regrouping.axis));
        LIST_ADD(arena, out.statements, out.count, statement);
    }
    return out;
}
