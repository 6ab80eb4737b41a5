/* Merged blocks and repacked threads write what the launched ones do, and only kernels that cannot
 * tell are regrouped. */
#include "compiled.h"

#include "transform/ptx_regroup.h"

#include <stdlib.h>
#include <string.h>

enum {
    REGISTERS = 4,
    STEPS = 24,
    ROWS = 2,
    MOST_BLOCKS = 11,
    CELLS = 4, /* of memory, for each block */
    WORDS = ROWS * MOST_BLOCKS * CELLS
};

/* ---- One thread of a few instructions, in which an address counts words ---- */

struct thread {
    struct dictionary registers;
    uint32_t *memory;
    size_t loads_in_a_row, most_loads_in_a_row;
};

static uint32_t *place_of(struct thread *thread, const char *operand)
{
    struct view name = view_of_text(operand);
    long offset = 0;
    bool is_address = ptx_read_address(operand, &name, &offset);
    uint32_t *value = dictionary_enter(&thread->registers, &test_arena, name, sizeof *value);
    if (!is_address)
        return value;
    assert_in_range(*value + offset, 0, WORDS - 1);
    return &thread->memory[*value + offset];
}

static uint32_t value_of(struct thread *thread, const struct strings *operands, size_t index)
{
    const char *operand = index < operands->count ? operands->items[index] : "0";
    return strchr("%[", *operand) ? *place_of(thread, operand)
                                  : (uint32_t)strtoul(operand, NULL, 0);
}

static void compute(struct thread *thread, const struct ptx_statement *instruction)
{
    const char *word = instruction->word;
    const struct strings *operands = &instruction->operands;
    uint32_t a = value_of(thread, operands, 1), b = value_of(thread, operands, 2);
    uint32_t c = value_of(thread, operands, 3), *result = place_of(thread, operands->items[0]);
    if (ptx_opcode_among(word, "mov ld st"))
        *result = a;
    else if (ptx_opcode_among(word, "mad"))
        *result = a * b + c;
    else if (ptx_opcode_among(word, "div rem") && b)
        *result = ptx_opcode_among(word, "div") ? a / b : a % b;
    else if (ptx_opcode_among(word, "selp"))
        *result = c ? a : b;
    else if (ptx_opcode_among(word, "setp"))
        *result = ptx_has(word, "eq") ? a == b : a >= b;
    else
        fail_msg("%s is unknown", word);
    thread->loads_in_a_row += ptx_opcode_among(word, "ld");
    if (thread->loads_in_a_row > thread->most_loads_in_a_row)
        thread->most_loads_in_a_row = thread->loads_in_a_row;
    if (ptx_opcode_among(word, "st"))
        thread->loads_in_a_row = 0;
}

static size_t find_label(const struct ptx_body *body, const char *label)
{
    size_t count = 0, found = 0;
    for (size_t i = 0; i < body->count; i++) {
        if (body->statements[i].kind == PTX_LABEL && !strcmp(body->statements[i].word, label)) {
            found = i;
            count++;
        }
    }
    assert_int_equal(count, 1);
    return found;
}

static void run_thread(const struct ptx_body *body, struct thread *thread)
{
    for (size_t i = 0; i < body->count; i++) {
        const struct ptx_statement *each = &body->statements[i];
        const char *guard = each->guard;
        if (each->kind != PTX_INSTRUCTION ||
            (guard && !*place_of(thread, guard + (*guard == '!')) != (*guard == '!')))
            continue;
        if (ptx_opcode_among(each->word, "ret"))
            return;
        if (ptx_opcode_among(each->word, "bra"))
            i = find_label(body, each->operands.items[0]);
        else
            compute(thread, each);
    }
}

/* Returns the most loads that came with no store between them. */
static size_t run_grid(const struct ptx_body *body, struct sizes sizes, uint32_t *memory)
{
    static const char *const names[][2] = {{"%ctaid.x", "%nctaid.x"},
                                           {"%ctaid.y", "%nctaid.y"},
                                           {"%tid.x", "%ntid.x"},
                                           {"%tid.y", "%ntid.y"}};
    const uint32_t counts[] = {sizes.grid[0], sizes.grid[1], sizes.block[0], sizes.block[1]};
    size_t most = 0;
    for (uint32_t index = 0; index < counts[0] * counts[1] * counts[2] * counts[3]; index++) {
        struct thread thread = {.loads_in_a_row = 0};
        thread.memory = memory;
        for (uint32_t n = 0, rest = index; n < COUNT_OF(counts); rest /= counts[n++]) {
            *place_of(&thread, names[n][0]) = rest % counts[n];
            *place_of(&thread, names[n][1]) = counts[n];
        }
        run_thread(body, &thread);
        dictionary_free(&thread.registers);
        most = thread.most_loads_in_a_row > most ? thread.most_loads_in_a_row : most;
    }
    return most;
}

static const char opening[] = ".reg .b32 %r<4>; .reg .b32 %base; .reg .b32 %turn; .reg .pred %p<2>;"
                              "mov.u32 %r0, %ctaid.x; mov.u32 %r1, %nctaid.x;"
                              "mov.u32 %r2, %ctaid.y; mov.u32 %r3, %nctaid.y;"
                              "mad.lo.u32 %base, %r2, %r1, %r0; mad.lo.u32 %base, %base, 4, 0;";

/* Returns what run_grid does for the regrouped body. */
static size_t compare(const char *code, const struct variant_recipe *recipe, uint64_t *seed)
{
    struct ptx_body body = ptx_read_body(&test_arena, code);
    struct regrouping how = recipe->regrouping;
    struct ptx_body own = (how.merged ? ptx_merge : ptx_repack)(&test_arena, &body, recipe);
    uint32_t expected[WORDS], found[WORDS];
    for (size_t i = 0; i < WORDS; i++)
        expected[i] = found[i] = (uint32_t)random_next(seed);
    run_grid(&body, recipe_sizes(&(struct variant_recipe){.facts = recipe->facts}), expected);
    size_t loads = run_grid(&own, recipe_sizes(recipe), found);
    if (memcmp(expected, found, sizeof found) != 0)
        fail_msg("%u blocks in one, or %u threads in each, differ for\n%s", how.merged, how.threads,
                 code);
    return loads;
}

/* Loops share three turns, so the kernel ends. */
static void add_step(struct bytes *code, unsigned step, uint64_t *seed)
{
    unsigned kind = random_next(seed) % 16, a = random_next(seed) % REGISTERS;
    unsigned b = random_next(seed) % REGISTERS, far = random_next(seed) % 8;
    bytes_format(code, "$L__%u:\n", step);
    if (kind < 4)
        bytes_format(code, "ld.global.u32 %%r%u, [%%base+%u];\n", a, b);
    else if (kind < 8)
        bytes_format(code, "st.global.u32 [%%base+%u], %%r%u;\n", b, a);
    else if (kind < 11)
        bytes_format(code, "{ mad.lo.u32 %%r%u, %%r%u, 2654435761, %%r%u; }\n", a, b, a);
    else if (kind < 14)
        bytes_format(code, "setp.ge.u32 %%p1, %%r%u, %%r%u; @%s%%p1 bra $L__%u;\n", a, b,
                     kind % 2 ? "!" : "", step + 1 + far % (STEPS - step));
    else if (kind == 14)
        bytes_format(code, "setp.ge.u32 %%p1, %%r%u, 0xc0000000; @%%p1 ret;\n", a);
    else
        bytes_format(code,
                     "mad.lo.u32 %%turn, %%turn, 1, 1; setp.ge.u32 %%p0, %%turn, 4;"
                     "@!%%p0 bra $L__%u;\n",
                     step - far % (step + 1));
}

static void any_branches_give_the_same_memory(void **state)
{
    (void)state;
    for (uint64_t round = 1; round <= 300; round++) {
        uint64_t seed = round;
        struct bytes code = {0};
        bytes_append_text(&code, opening);
        for (unsigned step = 0; step < STEPS; step++)
            add_step(&code, step, &seed);
        bytes_format(&code, "$L__%u: st.global.u32 [%%base], %%r1; ret;", STEPS);
        struct variant_recipe recipe = {{{ROWS, ROWS, 1}, {1, 1, 1}, .count = 0},
                                        .regrouping = {round % 2, .merged = 2U << round % 3}};
        recipe.facts.grid[recipe.regrouping.axis] = 1 + random_next(&seed) % MOST_BLOCKS;
        compare(bytes_text(&code), &recipe, &seed);
        bytes_free(&code);
    }
}

static void in_a_loops_first_turn_every_copy_loads_before_any_stores(void **state)
{
    (void)state;
    const char *code = arena_format(&test_arena, "%s%s", opening,
                                    "setp.ge.u32 %p1, %r0, 7; @%p1 bra $L__end; $L__loop:"
                                    "ld.global.u32 %r1, [%base]; ld.global.u32 %r2, [%base+1];"
                                    "mad.lo.u32 %r1, %r1, 3, %r2; st.global.u32 [%base], %r1;"
                                    "@%p1 bra $L__loop;"
                                    "$L__end: ret;");
    uint64_t seed = 1;
    struct variant_recipe recipe = {{{8, 1, 1}, {1, 1, 1}, .count = 0}, .regrouping.merged = 4};
    assert_int_equal(compare(code, &recipe, &seed), 2 * 4);
}

static void repacked_threads_have_their_own_indices_once_each(void **state)
{
    (void)state;
    static const char code[] = ".reg .b32 %r<2>; mad.lo.u32 %r0, %ctaid.y, %nctaid.x, %ctaid.x;"
                               "mad.lo.u32 %r0, %r0, %ntid.y, %tid.y;"
                               "{ mad.lo.u32 %r0, %r0, %ntid.x, %tid.x; } ld.global.u32 %r1, [%r0];"
                               "mad.lo.u32 %r1, %r1, 3, %nctaid.y; st.global.u32 [%r0], %r1; ret;";
    uint64_t seed = 1;
    for (uint32_t threads = 1; threads <= 40; threads++) {
        struct variant_recipe recipe = {{{3, 2, 1}, {1 + threads % 4, 3, 1}, .count = 0},
                                        .regrouping.threads = threads,
                                        .transposes = threads % 3};
        compare(code, &recipe, &seed);
    }
}

/* ---- Which kernels ---- */

static const struct {
    bool may_merge;
    enum repacking repacking;
    const char *body;
} cases[] = {
    {true, REPACK_THREADS, "if (i < n) a[i] = __fdividef(a[i], 3) + gridDim.x;"},
    {true, REPACK_NOTHING, "for (; i < n; i += gridDim.x * blockDim.x) a[i] = plain(sinf(a[i]));"},
    {true, REPACK_NOTHING,
     "__shared__ float s[64]; s[threadIdx.x] = i < n ? a[i] : 0; __syncthreads();"
     "a[i] = __shfl_xor_sync(~0u, s[63 - threadIdx.x], 1);"},
    {true, REPACK_THREADS, "if (a[i] > 0) a[atomicAdd(flag, 1)] = i;"},
    {true, REPACK_THREADS,
     "long *p = (long *)a; while (n--) p[n] = ((__int128)p[i] << n) + p[n] >> 64;"},
    {false, REPACK_THREADS, "float own[4096]; while (n--) own[n] = a[i + n]; a[i] = own[*flag];"},
    {false, REPACK_NOTHING, "__shared__ float s[8192]; s[i] = a[i]; __syncthreads(); a[i] = s[n];"},
    {false, REPACK_NOTHING, "asm(\"bar.arrive 1, 64;\"); a[i]++; asm(\"bar.arrive 2, 64;\");"},
    {false, REPACK_THREADS,
     "asm volatile(\"add.cc.u32 %0, %0, 1;\" : \"+r\"(i));"
     "while (flag[n--]) asm volatile(\"addc.cc.u32 %0, %0, 1;\" : \"+r\"(i)); a[i] = 1;"},
    {false, REPACK_NOTHING, "if (i >= n) return; __syncthreads(); a[i] = 1;"},
    {false, REPACK_WARPS, "if (i < n) a[i] = __shfl_down_sync(~0u, a[i], 1);"},
    {false, REPACK_NOTHING, "while (n--) { a[i]++; __syncthreads(); }"},
    {false, REPACK_NOTHING, "while (atomicAdd(flag, 0) < blockIdx.x) {} a[i] = 1;"},
    {false, REPACK_NOTHING, "while (*(volatile int *)flag < n) {} a[i] = 1;"},
    {false, REPACK_NOTHING, "while (__ldcg(flag) < n) a[i]++;"},
    {false, REPACK_NOTHING, "a[i] = 1; __threadfence(); *flag = 1;"},
    {false, REPACK_NOTHING, "extern __shared__ float s[]; s[threadIdx.x] = a[i]; a[i] = s[n];"},
    {false, REPACK_NOTHING, "a[i] = own_block();"},
    {true, REPACK_NOTHING, "a[i] = atomicAdd_block(flag, 1);"},
    {true, REPACK_THREADS, "while (n--) atomicAdd(&a[flag[i + n]], 1);"},
    {true, REPACK_THREADS, "a[i] = sin((double)a[i]);"},
    {true, REPACK_WARPS, "asm(\"mov.u32 %0, %%laneid;\" : \"=r\"(n)); a[i] = n;"},
    {false, REPACK_NOTHING,
     "asm(\"{ .reg .b32 t; .reg .pred p; W: atom.or.b32 t, [%0], 0; setp.eq.u32 p, t, 0;"
     "@p bra W; }\" :: \"l\"(flag)); a[i] = 1;"},
    {false, REPACK_NOTHING, "a[i] = clock();"},
    {false, REPACK_WARPS, "a[i] = __activemask();"},
    {false, REPACK_THREADS, "if (i > n) asm(\"exit;\"); a[i] = 1;"},
};

static void compile_regrouped(const struct ptx_kernel *kernel, struct regrouping how,
                              enum lifting lifting)
{
    struct variant_recipe recipe = {
        {{9, 1, 1}, {64, 1, 1}, .count = 0}, .lifting = lifting, .regrouping = how};
    struct bytes variant = {0};
    assert_true(ptx_write_variant(kernel, &recipe, &variant));
    assert_true(compile_code(bytes_text(&variant), "sm_90").size > 0);
    bytes_free(&variant);
}

static void only_kernels_that_cannot_tell_are_regrouped(void **state)
{
    (void)state;
    const char *source =
        "__device__ __noinline__ float plain(float x) { return x * threadIdx.x; }\n"
        "__device__ __noinline__ float own_block() { return blockIdx.x; }\n";
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        source = arena_format(&test_arena,
                              "%sextern \"C\" __global__ void k%zu(float *a, int *flag, int n)\n"
                              "{ int i = blockIdx.x * blockDim.x + threadIdx.x; %s }\n",
                              source, i, cases[i].body);
    struct ptx_module module = compile_ptx(source);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct ptx_kernel kernel = read_kernel(&module, arena_format(&test_arena, "k%zu", i));
        if ((ptx_merge_limit(&kernel) > 1) != cases[i].may_merge ||
            ptx_repack_limit(&kernel) != cases[i].repacking)
            fail_msg("the wrong answer for %s", cases[i].body);
        if (cases[i].may_merge)
            compile_regrouped(&kernel, (struct regrouping){.merged = 2}, LIFT_INTEGERS);
        for (int lifting = LIFT_NOTHING; cases[i].repacking && lifting <= LIFT_INTEGERS; lifting++)
            compile_regrouped(&kernel, (struct regrouping){.threads = 32}, (enum lifting)lifting);
        ptx_kernel_free(&kernel);
    }
}

static void constants_do_not_keep_the_copies_from_loading_together(void **state)
{
    (void)state;
    struct ptx_module module =
        compile_ptx("__constant__ float c[12]; extern \"C\" __global__ void k(float *a)\n"
                    "{ float s = 0; for (float each : c) s = s * s + each; a[blockIdx.x] *= s; }");
    struct ptx_kernel kernel = read_kernel(&module, "k");
    struct variant_recipe recipe = {
        {{9, 1, 1}, {1, 1, 1}, .count = 0}, ptx_list_constants(&kernel), .regrouping.merged = 4};
    struct ptx_body folded = ptx_fold(&kernel, &recipe);
    struct ptx_body merged = ptx_merge(&test_arena, &folded, &recipe);
    size_t loads = 0;
    for (size_t i = 0; i < merged.count && !ptx_opcode_among(merged.statements[i].word, "st"); i++)
        loads += strcmp(merged.statements[i].word, "ld.global.f32") == 0;
    assert_int_equal(loads, 4);
    ptx_kernel_free(&kernel);
}

int main(void)
{
    compiled_start();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_branches_give_the_same_memory),
        cmocka_unit_test(in_a_loops_first_turn_every_copy_loads_before_any_stores),
        cmocka_unit_test(repacked_threads_have_their_own_indices_once_each),
        cmocka_unit_test(only_kernels_that_cannot_tell_are_regrouped),
        cmocka_unit_test(constants_do_not_keep_the_copies_from_loading_together),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
