/* GPUs, drivers and compilers of different ages, through the public API on the stand-in driver. */
#include "scenario.h"

#include <dlfcn.h>
#include <glob.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const char SOURCE[] = "#include <gpurtc/kernel.h>\n"
                             "GPURTC_KERNEL void clear(GPURTC_GLOBAL int *value) { *value = 0; }\n";

/* What the latest load gave. */
static struct {
    char target[64];
    size_t compiled, cached;
} loaded;

static const char WARPGROUP_SOURCE[] = "extern \"C\" __global__ void fence() {\n"
                                       "    asm volatile(\"wgmma.fence.sync.aligned;\");\n"
                                       "}\n";

static gpurtc_bundle *bundle_of(const char *source)
{
    gpurtc_bundle *bundle = NULL;
    assert_ok(gpurtc_bundle_create(GPURTC_DESC(gpurtc_source_desc, .text = source), &bundle,
                                   &test_error));
    return bundle;
}

static gpurtc_bundle *embed_with_suffix(const char *source, const char *suffix)
{
    char *embedder = getenv("TEST_EMBED");
    const char *command[] = {embedder,
                             scratch_write("kernel.cu", source),
                             "--name",
                             "kernel",
                             "-o",
                             scratch_path("."),
                             "--arch-suffix",
                             suffix,
                             NULL};
    pid_t child = 0;
    int status = -1;
    if (embedder && posix_spawn(&child, embedder, NULL, NULL, (char **)command, environ) == 0)
        waitpid(child, &status, 0);
    assert_int_equal(status, 0);
    gpurtc_bundle *bundle = NULL;
    assert_ok(gpurtc_bundle_read(scratch_path("kernel.gpurtc"), &bundle, &test_error));
    return bundle;
}

/* Also destroys the bundle. */
static gpurtc_status load_bundle(gpurtc_bundle *bundle, const char *targets)
{
    gpurtc_device *device = open_best();
    gpurtc_program *program = NULL;
    gpurtc_status status =
        gpurtc_program_load(device, bundle, GPURTC_DESC(gpurtc_program_desc, .targets = targets),
                            &program, &test_error);
    if (!status) {
        gpurtc_program_info info = {.size = sizeof info};
        assert_ok(gpurtc_program_get_info(program, &info, &test_error));
        snprintf(loaded.target, sizeof loaded.target, "%s", info.target);
        loaded.compiled = info.compiled;
        loaded.cached = info.cached;
    }
    gpurtc_program_destroy(program);
    gpurtc_device_destroy(device);
    gpurtc_bundle_destroy(bundle);
    return status;
}

static gpurtc_status load(const char *targets)
{
    return load_bundle(bundle_of(SOURCE), targets);
}

/* Skips the test if there is no such file. The result lasts until the next call. */
static const char *find_file(const char *prefix, const char *pattern)
{
    static char path[1024];
    snprintf(path, sizeof path, "%s/%s", prefix ? prefix : "", pattern);
    glob_t found = {0};
    bool exists = prefix && *prefix && glob(path, 0, NULL, &found) == 0;
    if (exists)
        snprintf(path, sizeof path, "%s", found.gl_pathv[0]);
    globfree(&found);
    if (!exists)
        skip();
    return path;
}

static const char *find_nvrtc13(void)
{
    const char *home = getenv("CUDA_HOME");
    return find_file(home ? home : "/usr/local/cuda", "lib*/libnvrtc.so.13");
}

static const char *find_nvrtc12(void)
{
    return find_file(getenv("TEST_NVRTC12"), "lib*/libnvrtc.so.12");
}

static void machine(int architecture, int driver, const char *nvrtc)
{
    standin()->architectures[0] = architecture;
    standin()->version = driver;
    if (nvrtc)
        setenv("GPURTC_NVRTC_LIBRARY", nvrtc, 1);
}

static void assert_driver_got(int architecture, bool is_ptx)
{
    assert_int_equal(standin()->loaded_architecture, architecture);
    assert_int_equal(standin()->loaded_ptx, is_ptx);
}

static void a_compiler_a_minor_version_ahead_of_the_driver_gives_machine_code(void **state)
{
    (void)state;
    machine(80, 12020, find_nvrtc12());
    assert_ok(load(NULL));
    assert_driver_got(80, false);
    assert_string_equal(warnings(), "");
    assert_fails(load("compute_80"), GPURTC_ERROR_TARGET, "NVRTC 12.", "CUDA 12.2",
                 "upgrade the driver");
}

static void a_compiler_a_major_version_ahead_of_the_driver_is_refused_with_both(void **state)
{
    (void)state;
    machine(80, 12040, find_nvrtc13());
    assert_fails(load(NULL), GPURTC_ERROR_NO_COMPILER, "NVRTC 13.", "12.4", "upgrade the driver");
    assert_int_equal(standin()->module_loads, 0);
}

static void install_both_compilers(void)
{
    find_nvrtc13();
    find_nvrtc12();
    setenv("CONDA_PREFIX", find_file(getenv("TEST_NVRTC12"), "."), 1);
}

static void an_old_driver_gets_the_older_of_two_compilers(void **state)
{
    (void)state;
    install_both_compilers();
    machine(80, 12040, NULL);
    assert_ok(load(NULL));
    assert_driver_got(80, false);
}

static void an_old_gpu_gets_the_older_of_two_compilers(void **state)
{
    (void)state;
    install_both_compilers();
    machine(70, 13000, NULL);
    assert_ok(load(NULL));
    assert_driver_got(70, false);
}

static void a_gpu_newer_than_the_compiler_gets_ptx_and_a_warning(void **state)
{
    (void)state;
    machine(190, 15000, find_nvrtc13());
    assert_ok(load(NULL));
    assert_true(standin()->loaded_ptx);
    assert_in_range(standin()->loaded_architecture, 120, 189);
    assert_contains(warnings(), "sm_190");
    assert_contains(warnings(), "PTX");
    assert_ok(load(NULL));
    assert_int_equal(loaded.cached, 1);
}

static void a_gpu_older_than_the_compiler_is_refused_with_the_remedy(void **state)
{
    (void)state;
    machine(70, 13000, find_nvrtc13());
    assert_fails(load(NULL), GPURTC_ERROR_TARGET, "sm_70", "sm_75", "GPURTC_NVRTC_LIBRARY",
                 "NVRTC 12");
}

static void a_missing_compiler_is_named_by_its_path(void **state)
{
    (void)state;
    machine(90, 13000, scratch_path("libnvrtc.so.13"));
    assert_fails(load(NULL), GPURTC_ERROR_NO_COMPILER, scratch_path("libnvrtc.so.13"),
                 "GPURTC_NVRTC_LIBRARY");
}

static void the_plain_family_and_exact_targets_are_three_entries(void **state)
{
    (void)state;
    static const char *const TARGETS[] = {"sm_100", "sm_100a", "sm_100f"};
    machine(100, 13000, find_nvrtc13());
    for (size_t i = 0; i < 6; i++) {
        assert_ok(load(TARGETS[i % 3]));
        assert_string_equal(loaded.target, TARGETS[i % 3]);
        assert_int_equal(loaded.compiled, i < 3);
    }
}

static void warpgroup_instructions_need_the_devices_exact_target(void **state)
{
    (void)state;
    machine(90, 13000, find_nvrtc13());
    assert_fails(load_bundle(bundle_of(WARPGROUP_SOURCE), NULL), GPURTC_ERROR_COMPILE, "wgmma");
    assert_ok(load_bundle(bundle_of(WARPGROUP_SOURCE), "9.0a"));
    assert_string_equal(loaded.target, "sm_90a");
}

static void a_bundle_can_ask_for_the_devices_exact_or_family_target(void **state)
{
    (void)state;
    machine(90, 13000, find_nvrtc13());
    assert_ok(load_bundle(embed_with_suffix(WARPGROUP_SOURCE, "a"), NULL));
    assert_string_equal(loaded.target, "sm_90a");
    machine(103, 13000, NULL);
    assert_ok(load_bundle(embed_with_suffix(SOURCE, "f"), NULL));
    assert_string_equal(loaded.target, "sm_103f");
    machine(80, 13000, NULL);
    assert_ok(load_bundle(embed_with_suffix(SOURCE, "a"), NULL));
    assert_string_equal(loaded.target, "sm_80");
}

static void a_forced_list_gives_its_best_or_an_error_that_names_both(void **state)
{
    (void)state;
    machine(86, 13000, find_nvrtc13());
    assert_ok(load("compute_75;8.0;9.0+PTX"));
    assert_driver_got(80, false);
    assert_ok(load("compute_75 sm_75"));
    assert_driver_got(75, true);
    assert_fails(load("sm_90"), GPURTC_ERROR_TARGET, "sm_86", "sm_90");
}

static void warm_machine_code_and_ptx(void)
{
    assert_ok(load("sm_80"));
    assert_ok(load("compute_75"));
}

static void with_compiling_forbidden_compatible_machine_code_then_ptx_serves(void **state)
{
    (void)state;
    machine(80, 13000, find_nvrtc13());
    in_another_process(warm_machine_code_and_ptx);
    setenv("GPURTC_NO_COMPILE", "1", 1);
    machine(86, 13000, NULL);
    assert_ok(load(NULL));
    assert_driver_got(80, false);
    assert_int_equal(loaded.compiled, 0);
    machine(90, 13000, NULL);
    assert_ok(load(NULL));
    assert_driver_got(75, true);
    machine(70, 13000, NULL);
    assert_fails(load(NULL), GPURTC_ERROR_NO_COMPILER, "GPURTC_NO_COMPILE", "sm_70");
}

static void with_no_compiler_compatible_code_serves(void **state)
{
    (void)state;
    machine(80, 13000, find_nvrtc13());
    in_another_process(warm_machine_code_and_ptx);
    machine(89, 13000, scratch_path("libnvrtc.so.13"));
    assert_ok(load(NULL));
    assert_driver_got(80, false);
}

static void cached_code_too_new_for_the_driver_is_never_loaded(void **state)
{
    (void)state;
    machine(80, 13000, find_nvrtc13());
    in_another_process(warm_machine_code_and_ptx);
    setenv("GPURTC_NO_COMPILE", "1", 1);
    machine(80, 12040, NULL);
    assert_fails(load(NULL), GPURTC_ERROR_NO_COMPILER, "NVRTC 13.", "12.4");
    assert_int_equal(standin()->module_loads, 0);
}

/* The real hipRTC compiles, and the forwarding runtime plays the GPU. */
static void amd_machine(const char *target)
{
    const char *runtime = getenv("TEST_HIP_RUNTIME");
    setenv("GPURTC_HIPRTC_LIBRARY", find_file(getenv("TEST_ROCM6"), "lib/libhiprtc.so.[6-9]"), 1);
    if (!runtime || !GPURTC_WITH_HIP)
        skip();
    assert_non_null(dlopen(runtime, RTLD_LAZY));
    setenv("GPURTC_BACKEND", "hip", 1);
    setenv("FORWARD_TARGET", target, 1);
}

static void amd_targets_match_by_their_features(void **state)
{
    (void)state;
    amd_machine("gfx90a:sramecc+:xnack-");
    assert_ok(load("gfx90a gfx90a:xnack-:sramecc+"));
    assert_string_equal(loaded.target, "gfx90a:sramecc+:xnack-");
    assert_ok(load("gfx90a:xnack+,gfx908,gfx90a"));
    assert_string_equal(loaded.target, "gfx90a");
    assert_fails(load("gfx90a:xnack+"), GPURTC_ERROR_TARGET, "gfx90a:sramecc+:xnack-",
                 "gfx90a:xnack+");
    assert_fails(load("gfx9999"), GPURTC_ERROR_TARGET, "gfx9999", "gfx90a");
}

static void warm_for_any_features(void)
{
    assert_ok(load("gfx90a"));
}

static void an_amd_entry_with_compatible_features_is_a_hit(void **state)
{
    (void)state;
    amd_machine("gfx90a:sramecc+:xnack-");
    in_another_process(warm_for_any_features);
    assert_ok(load(NULL));
    assert_int_equal(loaded.compiled, 0);
    assert_int_equal(loaded.cached, 1);
}

static void an_amd_gpu_that_the_compiler_does_not_know_is_an_error_and_no_crash(void **state)
{
    (void)state;
    amd_machine("gfx1950");
    assert_fails(load(NULL), GPURTC_ERROR_TARGET, "gfx1950", "GPURTC_HIPRTC_LIBRARY");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_compiler_a_minor_version_ahead_of_the_driver_gives_machine_code),
        cmocka_unit_test(a_compiler_a_major_version_ahead_of_the_driver_is_refused_with_both),
        cmocka_unit_test(an_old_driver_gets_the_older_of_two_compilers),
        cmocka_unit_test(an_old_gpu_gets_the_older_of_two_compilers),
        cmocka_unit_test(a_gpu_newer_than_the_compiler_gets_ptx_and_a_warning),
        cmocka_unit_test(a_gpu_older_than_the_compiler_is_refused_with_the_remedy),
        cmocka_unit_test(a_missing_compiler_is_named_by_its_path),
        cmocka_unit_test(the_plain_family_and_exact_targets_are_three_entries),
        cmocka_unit_test(warpgroup_instructions_need_the_devices_exact_target),
        cmocka_unit_test(a_bundle_can_ask_for_the_devices_exact_or_family_target),
        cmocka_unit_test(a_forced_list_gives_its_best_or_an_error_that_names_both),
        cmocka_unit_test(with_compiling_forbidden_compatible_machine_code_then_ptx_serves),
        cmocka_unit_test(with_no_compiler_compatible_code_serves),
        cmocka_unit_test(cached_code_too_new_for_the_driver_is_never_loaded),
        cmocka_unit_test(amd_targets_match_by_their_features),
        cmocka_unit_test(an_amd_entry_with_compatible_features_is_a_hit),
        cmocka_unit_test(an_amd_gpu_that_the_compiler_does_not_know_is_an_error_and_no_crash),
    };
    return scenarios_run(tests, sizeof tests / sizeof *tests);
}
