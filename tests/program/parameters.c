/* <gpurtc/binding.h>. No kernel runs here, so the stand-in driver serves as well as a GPU. */
#include "fixture.h"

#include "kernels/types.h"
#include "portable.gpurtc.h"

#include <gpurtc/binding.h>
#include <gpurtc/cache.h>

#include <stdio.h>
#include <string.h>

static const char portable[] =
    "#include <gpurtc/kernel.h>\n"
    "#define T 1\n"
    "typedef REAL real;\n"
    "typedef struct { double weight; int cell[3]; } particle;\n"
    "typedef enum { LOW = -1, HIGH } level;\n"
    "GPURTC_KERNEL void mixed(real scale, GPURTC_GLOBAL const real *GPURTC_RESTRICT in,\n"
    "    GPURTC_GLOBAL particle *particles, particle first, level height,\n"
    "    GPURTC_GLOBAL float4 *quads, GPURTC_GLOBAL void *raw, uint64_t count) {}\n"
    "GPURTC_KERNEL void lone(int n) {}\n";

static const char cpp[] =
    "struct hidden;\n"
    "enum class side : unsigned char { left, right };\n"
    "namespace physics {\n"
    "template <class T, int N> struct pair { T values[N]; };\n"
    "template <class T> __global__ void step(const T (*rows)[3], pair<T, 2> both, side which,\n"
    "    hidden *state, float **table, bool, int last = 2) {}\n"
    "}\n"
    "__global__ void twice(const float *values, unsigned count) {}\n"
    "__global__ void twice(double *values) {}\n";

static gpurtc_program *load_text(const char *text, const char *option, gpurtc_loading loading)
{
    gpurtc_bundle *bundle;
    assert_ok(gpurtc_bundle_create(
        GPURTC_DESC(gpurtc_source_desc, .text = text, .options = &option, .option_count = 1),
        &bundle, &test_error));
    gpurtc_program *program = load(bundle, GPURTC_DESC(gpurtc_program_desc, .loading = loading));
    gpurtc_bundle_destroy(bundle);
    return program;
}

/* `expected` is "NAME [const] value|pointer ELEMENT NUMBER_BYTES/ELEMENT_BYTES". */
static void assert_parameter(gpurtc_kernel *kernel, size_t index, const char *expected)
{
    static const char *const passings[] = {"unknown", "value", "pointer"};
    static const char *const elements[] = {"unknown",  "void",  "bool",   "char",  "signed",
                                           "unsigned", "float", "bfloat", "record"};
    gpurtc_parameter parameter = {.size = sizeof parameter};
    assert_ok(gpurtc_kernel_parameter(kernel, index, &parameter, &test_error));
    char text[256];
    snprintf(text, sizeof text, "%s %s%s %s %u/%u", parameter.name,
             parameter.is_const ? "const " : "", passings[parameter.passing],
             elements[parameter.element], parameter.number_bytes, parameter.element_bytes);
    assert_string_equal(text, expected);
    bool is_pointer = parameter.passing == GPURTC_PASSING_POINTER;
    assert_int_equal(parameter.argument_bytes,
                     is_pointer ? sizeof(void *) : parameter.element_bytes);
}

static uint64_t misses(void)
{
    gpurtc_cache_counts counts = {.size = sizeof counts};
    assert_ok(gpurtc_cache_get_counts(&counts, &test_error));
    return counts.misses;
}

static void the_compiler_resolves_macros_typedefs_and_structs(void **state)
{
    (void)state;
    gpurtc_program *program = load_text(portable, "-DREAL=double", GPURTC_LOAD_EAGER);
    gpurtc_kernel *kernel = kernel_of(program, "mixed");
    assert_parameter(kernel, 0, "scale value float 8/8");
    assert_parameter(kernel, 1, "in const pointer float 8/8");
    assert_parameter(kernel, 2, "particles pointer record 0/24");
    assert_parameter(kernel, 3, "first value record 0/24");
    assert_parameter(kernel, 4, "height value signed 4/4");
    assert_parameter(kernel, 5, "quads pointer float 4/16");
    assert_parameter(kernel, 6, "raw pointer void 0/0");
    assert_parameter(kernel, 7, "count value unsigned 8/8");
    gpurtc_parameter parameter = {.size = sizeof parameter};
    assert_ok(gpurtc_kernel_parameter(kernel, 2, &parameter, &test_error));
    assert_string_equal(parameter.type, "particle *");
    assert_int_equal(parameter.alignment, 8);
    assert_fails(gpurtc_kernel_parameter(kernel_of(program, "lone"), 1, &parameter, &test_error),
                 GPURTC_ERROR_ARGUMENT, "lone has 1 parameter");
    gpurtc_program_destroy(program);
}

static void a_kernel_may_have_none(void **state)
{
    (void)state;
    const gpurtc_device_info *info = gpurtc_device_get_info(device);
    if (info->backend == GPURTC_BACKEND_OPENCL && strstr(info->name, "NVIDIA"))
        skip(); /* that driver refuses such a kernel */
    gpurtc_program *program =
        load_text("#include <gpurtc/kernel.h>\nGPURTC_KERNEL void bare(void) {}\n", "-DUNUSED",
                  GPURTC_LOAD_EAGER);
    gpurtc_parameter parameter = {.size = sizeof parameter};
    assert_fails(gpurtc_kernel_parameter(kernel_of(program, "bare"), 0, &parameter, &test_error),
                 GPURTC_ERROR_ARGUMENT, "bare has 0 parameters");
    gpurtc_program_destroy(program);
}

static void the_answer_is_cached(void **state)
{
    (void)state;
    for (int start = 0; start < 2; start++) {
        uint64_t before = misses();
        gpurtc_program *program = load_text(portable, "-DREAL=short", GPURTC_LOAD_EAGER);
        assert_parameter(kernel_of(program, "mixed"), 1, "in const pointer signed 2/2");
        assert_int_equal(misses() - before, start ? 0 : 2);
        gpurtc_program_destroy(program);
    }
}

static void an_embedded_bundle_needs_no_probe(void **state)
{
    (void)state;
    gpurtc_program *program = load_lazily(&portable_bundle);
    gpurtc_kernel *kernel = kernel_of(program, "weigh");
    uint64_t before = misses();
    assert_parameter(kernel, 1, "weight value float 4/4");
    assert_parameter(kernel, 2, "out pointer float 4/4");
    assert_int_equal(misses(), before);
    gpurtc_program_destroy(program);
}

static void templates_and_overloads_are_described(void **state)
{
    (void)state;
    gpurtc_program *program = load_text(cpp, "-std=c++11", GPURTC_LOAD_EAGER);
    gpurtc_kernel *kernel = kernel_of(program, "physics::step<short>");
    assert_parameter(kernel, 0, "rows const pointer signed 2/6");
    assert_parameter(kernel, 1, "both value record 0/4");
    assert_parameter(kernel, 2, "which value unsigned 1/1");
    assert_parameter(kernel, 3, "state pointer record 0/0");
    assert_parameter(kernel, 4, "table pointer record 0/8");
    assert_parameter(kernel, 5, " value bool 1/1");
    assert_parameter(kernel, 6, "last value signed 4/4");
    kernel = kernel_of(program, "_Z5twicePKfj");
    assert_parameter(kernel, 0, " const pointer float 4/4");
    assert_parameter(kernel, 1, " value unsigned 4/4");
    gpurtc_program_destroy(program);
}

static bool stops_when_asked_again(void *user)
{
    return ++*(int *)user > 1;
}

static void an_interrupt_stops_a_compile_and_the_next_one_works(void **state)
{
    (void)state;
    int asked = 0;
    gpurtc_program *program = load_text(portable, "-DREAL=int", GPURTC_LOAD_LAZY);
    gpurtc_interrupt earlier =
        gpurtc_interrupt_exchange((gpurtc_interrupt){stops_when_asked_again, &asked});
    assert_fails(gpurtc_program_wait(program, &test_error), GPURTC_ERROR_COMPILE, "abandoned");
    assert_ptr_equal(gpurtc_interrupt_exchange(earlier).user, &asked);
    assert_ok(gpurtc_program_wait(program, &test_error));
    assert_int_equal(asked, 2);
    gpurtc_program_destroy(program);
}

static void only_cuda_tells_whose_an_address_is(void **state)
{
    bool is_cuda = gpurtc_device_get_info(device)->backend == GPURTC_BACKEND_CUDA;
    assert_int_equal(gpurtc_device_index_of(device, gpurtc_buffer_address(output)),
                     is_cuda ? (int)gpurtc_device_get_info(device)->index : -1);
    assert_int_equal(gpurtc_device_index_of(device, state), -1);
}

int main(int argc, char **argv)
{
    fixture_start(argc, argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_compiler_resolves_macros_typedefs_and_structs),
        cmocka_unit_test(a_kernel_may_have_none),
        cmocka_unit_test(the_answer_is_cached),
        cmocka_unit_test(an_embedded_bundle_needs_no_probe),
        cmocka_unit_test(an_interrupt_stops_a_compile_and_the_next_one_works),
        cmocka_unit_test(only_cuda_tells_whose_an_address_is),
    };
    const struct CMUnitTest cpp_tests[] = {cmocka_unit_test(templates_and_overloads_are_described)};
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    if (strcmp(argv[1], "opencl") != 0)
        failures += cmocka_run_group_tests(cpp_tests, NULL, NULL);
    return fixture_end(failures);
}
