/* Compiles every tracking kernel with a real hipRTC for the targets in the arguments, and checks
 * each code object against the target and the bundle's signatures. */
#include "trial.h"

#include <gpurtc/tracking.h>
#include <stdlib.h>
#include <string.h>

enum {
    AT_ONCE = 64
};

/* The metadata is MessagePack, where a number below 128 is one byte after its key. */
static unsigned small_number(struct view code, const char *key)
{
    const unsigned char *found = memmem(code.data, code.size, key, strlen(key));
    return found ? found[strlen(key)] : 0;
}

static void check_kernel(const struct bundle *bundle, const struct binary_kernel *compiled)
{
    const struct bundle_kernel *declared = bundle->kernels;
    while (strcmp(declared->name, compiled->name) != 0)
        assert_true(++declared < bundle->kernels + bundle->kernel_count);
    assert_int_equal(compiled->parameter_count, declared->parameter_count);
    for (size_t i = 0; i < declared->parameter_count; i++)
        assert_int_equal(compiled->parameters[i].size,
                         bundle->types[declared->parameters[i].type].size);
}

/* Returns how many kernels it has. */
static size_t check_compilation(const struct bundle *bundle, struct compilation *compilation)
{
    struct trial trial = {0};
    assert_ok(trial_finish(&trial, compilation));
    const struct binary *binary = &trial.binary;
    const struct target *target = &binary->request.target;
    assert_string_equal(binary->log, "");
    assert_true(trial_code_has(&trial, arena_format(&trial.arena, "amdhsa--%s", target->name)));
    bool is_rdna = strlen(target->processor) > strlen("gfx90a");
    assert_int_equal(small_number(binary->code, ".wavefront_size"), is_rdna ? 32 : 64);
    size_t count = binary->kernel_count;
    for (size_t i = 0; i < count; i++)
        check_kernel(bundle, &binary->kernels[i]);
    trial_free(&trial);
    return count;
}

static size_t check_plan(const struct bundle *bundle, const struct plan *plan,
                         const struct toolchain *toolchain)
{
    struct compilation *running[AT_ONCE] = {0};
    size_t started = 0, kernels = 0;
    assert_in_range(plan->count, 1, AT_ONCE);
    for (size_t finished = 0; finished < plan->count;) {
        if (started < plan->count) {
            struct compile_order order = {toolchain, &plan->requests[started], bundle,
                                          .timeout = 0};
            assert_ok(compilation_start(&order, &running[started], &test_error));
            started += running[started] != NULL;
        }
        size_t ended = compilation_wait(running, AT_ONCE, 10);
        if (ended < AT_ONCE) {
            kernels += check_compilation(bundle, running[ended]);
            running[ended] = NULL;
            finished++;
        }
    }
    return kernels;
}

static void every_kernel_has_its_target_wavefront_size_and_signature(void **state)
{
    const gpurtc_bundle *embedded = gpurtc_tracker_bundle();
    gpurtc_program_desc *desc;
    struct bundle bundle;
    assert_ok(gpurtc_tracker_describe(NULL, &desc, &test_error));
    assert_ok(bundle_parse((struct view){embedded->data, embedded->size}, &bundle, &test_error));
    /* hipRTC takes a while to start on each compile, so there are as few as can be. */
    gpurtc_program_desc by_file = *desc;
    by_file.mode = GPURTC_MODE_ONEFILE;
    for (char **name = *state; *name; name++) {
        struct target target = target_named(*name);
        const struct toolchain *toolchain;
        struct plan plan;
        assert_ok(compiler_select(&target, 0, &toolchain, &test_error));
        assert_ok(plan_create(&bundle, &by_file, &target, NULL, &plan, &test_error));
        assert_int_equal(check_plan(&bundle, &plan, toolchain), bundle.kernel_count);
        plan_free(&plan);
    }
    bundle_free(&bundle);
    gpurtc_tracker_description_free(desc);
}

int main(int count, char **arguments)
{
    scratch_start();
    const struct toolchain *toolchain;
    if (count < 2 ||
        compiler_select(&(struct target){.backend = GPURTC_BACKEND_HIP}, 0, &toolchain, NULL))
        return EXIT_SKIP;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(every_kernel_has_its_target_wavefront_size_and_signature,
                                  arguments + 1),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
