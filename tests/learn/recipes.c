/* Each candidate that a search asks for compiles to machine code. Only a GPU can run them. */
#include "compiled.h"
#include "trial/sources.h"

#include <stdlib.h>
#include <string.h>

static const char source[] =
    "struct settings { signed char sign; short rounds; float step; double scale; };\n"
    "__constant__ float weights[2];\n"
    "__device__ unsigned total;\n"
    "__device__ __noinline__ float weigh(float x) { return x * weights[threadIdx.x % 2]; }\n"
    "extern \"C\" __global__ void k(double *out, const float4 *in, unsigned divisor, settings s)\n"
    "{\n"
    "    extern __shared__ float spare[];\n"
    "    __shared__ float tile[64];\n"
    "    float own[5] = {};\n"
    "    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;\n"
    "    assert(divisor);\n"
    "    for (int n = 0; n < s.rounds; n++)\n"
    "        own[(i + n) % 5] += in[i / divisor].y / s.step + weights[1];\n"
    "    spare[threadIdx.x] = tile[threadIdx.x] = weigh(own[i % 5]);\n"
    "    if (__syncthreads_or(i % divisor))\n"
    "        atomicAdd(&total, __ballot_sync(~0u, spare[0] > 1));\n"
    "    out[i] = exp(s.scale * s.sign) * __shfl_down_sync(~0u, tile[i % 64 ^ 1], 1);\n"
    "}\n";

static struct original original;
static struct ptx_kernel kernel;
static unsigned liftings;
static size_t option_count;

static void build(void *user, struct candidate *candidates, size_t count)
{
    (void)user;
    sources_build(&original, &kernel, &(gpurtc_device){0}, 600, candidates, count);
    for (const struct candidate *each = candidates; each < candidates + count; each++) {
        if (!each->code.size)
            fail_msg("no code with lifting %d for %s", each->recipe.lifting,
                     candidate_summary(&test_arena, each));
        assert_non_null(memmem(each->code.data, each->code.size, ".text.k", sizeof ".text.k"));
        assert_non_null(
            memmem(each->code.data, each->code.size, VARIANT_TABLE, sizeof VARIANT_TABLE));
        liftings |= 1U << each->recipe.lifting;
        option_count += each->option != NULL;
    }
}

static void measure(void *user, struct candidate *candidate, bool is_careful)
{
    (void)user;
    (void)is_careful;
    candidate->likeness = LIKENESS_EQUAL;
    candidate->gain = 2 + candidate->recipe.lifting;
    candidate->blocks = 1;
    candidate->most_blocks = 2;
}

static bool has_time(void *user)
{
    (void)user;
    return true;
}

static void every_recipe_compiles(void **state)
{
    (void)state;
    original =
        (struct original){"kernels", compile_ptx(source), .target = target_cuda(90, 0, false)};
    kernel = read_kernel(&original.ptx, "k");
    struct fact items[] = {
        {FACT_ALIGNMENT, 0, 0, 8, 16},
        {FACT_ALIGNMENT, 1, 0, 8, 16},
        {FACT_VALUE, 2, 0, 4, 7},
        {FACT_VALUE, 3, 0, 1, 0xff},
        {FACT_VALUE, 3, 2, 2, 3},
        {FACT_VALUE, 3, 4, 4, 0x40400000},
        {FACT_VALUE, 3, 8, 8, UINT64_C(0x3ff8000000000000)},
        {FACT_WRITTEN, 0, 0, 8, 0},
        {FACT_APART, 1, 0, 8, 0},
    };
    const struct goal goal = {.sizes = {{0}, {64, 1, 1}, 256, items, 2},
                              .facts = {{9, 1, 1}, {64, 1, 1}, 256, items, 7},
                              .apart = {{9, 1, 1}, {64, 1, 1}, 256, items, 9}};
    const struct search search = {.goal = &goal,
                                  .constants = ptx_list_constants(&kernel),
                                  .carveout = CARVEOUT_DEFAULT,
                                  .has_tolerance = true,
                                  .tools = {build, measure, has_time, NULL}};
    assert_int_equal(search.constants.count, 1);
    struct candidate winner;
    assert_null(search_run(&search, &winner));
    assert_int_equal(liftings, (2U << LIFT_RECIPROCALS) - 1);
    assert_true(option_count > 0);
    ptx_kernel_free(&kernel);
}

static const char *variant_of(const char *expression, struct variant_recipe recipe)
{
    struct ptx_module module = compile_ptx(arena_format(
        &test_arena, "extern \"C\" __global__ void k(double *a, float *b) { %s; }", expression));
    kernel = read_kernel(&module, "k");
    recipe.facts = (struct facts){.block = {1, 1, 1}};
    recipe.joined_sums &= ptx_find_sums(&test_arena, &kernel.entry.body);
    struct bytes text = {0};
    assert_true(ptx_write_variant(&kernel, &recipe, &text));
    ptx_kernel_free(&kernel);
    const char *variant = arena_text(&test_arena, bytes_text(&text));
    bytes_free(&text);
    assert_true(compile_code(variant, "sm_90").size > 0);
    return variant;
}

static const char *approximated(const char *expression)
{
    return variant_of(expression,
                      (struct variant_recipe){.lifting = LIFT_FLOATS, .approximates = true});
}

static void approximations_take_the_place_of_slow_arithmetic(void **state)
{
    (void)state;
    const char *floats = approximated("*b = sqrtf(b[1]) / b[2]");
    assert_contains(floats, "div.full.f32");
    assert_contains(floats, "sqrt.approx.f32");
    assert_contains(approximated("*a = pow(a[1], 2.0)"), "0d4000000000000000;\n{\n.reg .f64 base");
    assert_contains(approximated("*a = pow(a[1], 3.0)"), "0d4008000000000000;\n{\n.reg .f64 base");
    assert_contains(approximated("*a = pow(a[1], a[2])"), "_param_1];\n{\n.reg .f64 base");
    assert_null(strstr(approximated("*a = pow(2.0, a[1])"), "is_square"));
}

static void what_is_cut_to_a_whole_number_stays_exact(void **state)
{
    (void)state;
    const struct variant_recipe reciprocals = {.lifting = LIFT_RECIPROCALS};
    const char *index = approximated("*b = b[(int)((sqrtf(8 * b[1] + 1) - 1) / 2)] / b[2]");
    assert_null(strstr(index, "sqrt.approx"));
    assert_contains(index, "div.full.f32");
    assert_contains(variant_of("*a = a[1] / a[2] + 1", reciprocals), "* (1 / ");
    assert_null(strstr(variant_of("*a = floor(a[1] / a[2] + 1)", reciprocals), "(1 / "));
}

static void atomic_sums_of_the_chosen_kinds_are_joined_unless_their_result_is_used(void **state)
{
    (void)state;
    static const struct {
        unsigned kind;
        const char *expression;
    } cases[] = {
        {SUMS_OF_FLOATS, "atomicAdd(b + threadIdx.x / 3 + 2, *b)"},
        {SUMS_OF_FLOATS, "atomicAdd(a, 1.5)"},
        {SUMS_OF_FLOATS, "__shared__ float s[2]; atomicAdd(s + 1, 2); __syncthreads(); *b = s[1]"},
        {SUMS_OF_INTEGERS, "__shared__ int s[9]; atomicSub(s + (int)*a, 1); *b = s[1]"},
        {SUMS_OF_INTEGERS, "atomicAdd((unsigned long long *)a, threadIdx.x)"},
        {SUMS_OF_FLOATS, "float own[4]; atomicAdd(*a ? own + (int)*b : b, 1); *b = own[1]"},
        {0, "*a = atomicAdd(b, 1)"},
        {0, "*a = 1; __threadfence(); atomicAdd((int *)b, 1)"},
        {0, "atomicMax((int *)b, 1)"},
        {0, "atomicAdd_system((int *)b, 1)"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        for (unsigned kind = SUMS_OF_INTEGERS; kind <= SUMS_OF_FLOATS; kind++) {
            struct variant_recipe recipe = {.lifting = (enum lifting)(i % 2), .joined_sums = kind};
            const char *variant = variant_of(cases[i].expression, recipe);
            if (strstr(cases[i].expression, "own") && kind == cases[i].kind)
                assert_contains(variant, "isspacep.local _is_first");
            assert_int_equal(strstr(variant, "atom.") == NULL, kind == cases[i].kind);
        }
}

int main(void)
{
    setenv("GPURTC_LOG", "info", 1); /* for the compiler's reasons */
    compiled_start();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_recipe_compiles),
        cmocka_unit_test(approximations_take_the_place_of_slow_arithmetic),
        cmocka_unit_test(what_is_cut_to_a_whole_number_stays_exact),
        cmocka_unit_test(atomic_sums_of_the_chosen_kinds_are_joined_unless_their_result_is_used),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
