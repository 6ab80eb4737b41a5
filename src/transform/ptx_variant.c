/* NVRTC takes no PTX, so what stays PTX goes in as the asm statement of a first kernel. It closes
 * that kernel, and opens a function for the brace that NVRTC will write. */
#include "transform/ptx_lift.h"
#include "transform/ptx_regroup.h"

static const char opening[] = "extern \"C\" __global__ void gpurtc_prelude() { asm volatile(\n"
                              "R\"gpurtc_ptx(ret;\n}\n";
static const char closing[] = ".func gpurtc_unused()\n{\n)gpurtc_ptx\"); }\n";

static void write_needed(const struct ptx_kernel *kernel, const struct variant_recipe *recipe,
                         struct bytes *out)
{
    if (kernel->variables.count)
        bytes_format(out, ".visible .const .align 8 .b64 " VARIANT_TABLE "[%zu];\n",
                     kernel->variables.count);
    for (size_t i = 0; i < kernel->needed_count; i++) {
        const struct ptx_item *item = kernel->needed[i].item;
        if (strings_contain(&kernel->variables, item->name))
            continue;
        bytes_format(out, "%s%s\n", item->head, item->body ? "\n{" : ";");
        if (item->body) {
            struct ptx_body bound = ptx_bind_variables(kernel, &kernel->needed[i].body);
            if (recipe->approximates)
                bound = ptx_approximate(kernel->arena, item->name, &bound);
            ptx_write_body(&bound, out);
            bytes_append_text(out, "}\n");
        }
    }
}

static void write_folded(const struct ptx_kernel *kernel, const struct variant_recipe *recipe,
                         const struct ptx_body *body, struct bytes *out)
{
    const struct sizes sizes = recipe_sizes(recipe);
    const uint32_t *block = sizes.block;
    bytes_format(out, ".visible .entry %s(", kernel->entry.item->name);
    for (size_t i = 0; i < kernel->parameter_count; i++) {
        const struct ptx_parameter *parameter = &kernel->parameters[i];
        bytes_format(out, "%s\n.param .align %u .b8 %s[%u]", i ? "," : "", parameter->alignment,
                     parameter->name, parameter->size);
    }
    bytes_append_text(out, ")\n");
    if (!recipe->hides_block)
        bytes_format(out, ".reqntid %u, %u, %u\n", block[0], block[1], block[2]);
    if (recipe->min_blocks)
        bytes_format(out, ".minnctapersm %u\n", recipe->min_blocks);
    bytes_append_text(out, "{\n");
    ptx_write_body(body, out);
    bytes_append_text(out, "}\n");
}

static void write_shared(const struct ptx_body *body, struct bytes *out)
{
    for (const struct ptx_statement *each = body->statements; each < body->statements + body->count;
         each++)
        if (each->kind == PTX_DIRECTIVE && !each->depth && ptx_has(each->word, "shared"))
            ptx_write_statement(each, out);
}

/* NVRTC names the parameters as the original's compiler did, after the kernel. */
static void write_signature(const struct ptx_kernel *kernel, const struct variant_recipe *recipe,
                            struct bytes *out)
{
    const struct sizes sizes = recipe_sizes(recipe);
    const uint32_t *block = sizes.block, *grid = sizes.grid;
    uint32_t threads = block[0] * block[1] * block[2];
    bytes_append_text(out, "template <int size, int alignment>\n"
                           "struct alignas(alignment) gpurtc_bytes { char all[size]; };\n"
                           "extern \"C\" __global__ void ");
    if (recipe->min_blocks)
        bytes_format(out, "__launch_bounds__(%u, %u) ", threads, recipe->min_blocks);
    else if (!recipe->hides_block)
        bytes_format(out, "__launch_bounds__(%u) ", threads);
    bytes_format(out, "%s(", kernel->entry.item->name);
    for (size_t i = 0; i < kernel->parameter_count; i++)
        bytes_format(out, "%sgpurtc_bytes<%u, %u>", i ? ", " : "", kernel->parameters[i].size,
                     kernel->parameters[i].alignment);
    bytes_append_text(out, ")\n{\n");
    for (uint32_t axis = 0; axis < 3; axis++) {
        bytes_format(out, "__builtin_assume(threadIdx.%c < %u);\n", 'x' + axis, block[axis]);
        if (grid[axis])
            bytes_format(out, "__builtin_assume(blockIdx.%c < %u);\n", 'x' + axis, grid[axis]);
    }
}

bool ptx_write_variant(const struct ptx_kernel *kernel, const struct variant_recipe *recipe,
                       struct bytes *source)
{
    struct ptx_body body = ptx_fold(kernel, recipe);
    if (recipe->approximates)
        body = ptx_approximate(kernel->arena, kernel->entry.item->name, &body);
    if (recipe->regrouping.merged)
        body = ptx_merge(kernel->arena, &body, recipe);
    if (recipe->regrouping.threads)
        body = ptx_repack(kernel->arena, &body, recipe);
    if (recipe->joined_sums)
        body = ptx_join_sums(kernel->arena, &body, recipe->joined_sums);
    bytes_append_text(source, opening);
    write_needed(kernel, recipe, source);
    if (recipe->lifting == LIFT_NOTHING)
        write_folded(kernel, recipe, &body, source);
    else
        write_shared(&body, source);
    bytes_append_text(source, closing);
    bool is_written = true;
    if (recipe->lifting != LIFT_NOTHING) {
        write_signature(kernel, recipe, source);
        is_written = ptx_lift(kernel->arena, &body, recipe, source);
        bytes_append_text(source, "}\n");
    }
    return is_written && !source->failed && !kernel->arena->failed;
}
