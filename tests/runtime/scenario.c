#include "scenario.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static char warned[8192];

static void keep_warning(void *user, gpurtc_log_level level, const char *message)
{
    (void)user;
    size_t used = strlen(warned);
    if (level == GPURTC_LOG_WARNING)
        snprintf(warned + used, sizeof warned - used, "%s\n", message);
}

const char *warnings(void)
{
    return warned;
}

static bool succeeded(pid_t child)
{
    int status = -1;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

int scenarios_run(const struct CMUnitTest *tests, size_t count)
{
    static const char *const VARIABLES[] = {"GPURTC_BACKEND", "GPURTC_DEVICE", "GPURTC_ARCH",
                                            "CUDA_VISIBLE_DEVICES"};
    for (size_t i = 0; i < sizeof VARIABLES / sizeof *VARIABLES; i++)
        unsetenv(VARIABLES[i]);
    int failed = 0;
    for (size_t i = 0; i < count; i++) {
        fflush(NULL);
        pid_t child = fork();
        if (child == 0) {
            const struct CMUnitTest scenario[] = {tests[i]};
            scratch_start();
            gpurtc_log_set_callback(keep_warning, NULL);
            exit(cmocka_run_group_tests(scenario, NULL, NULL));
        }
        failed += !succeeded(child);
    }
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

void in_another_process(void (*step)(void))
{
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        setenv("CMOCKA_TEST_ABORT", "1", 1);
        step();
        _exit(EXIT_SUCCESS);
    }
    assert_true(succeeded(child));
}

gpurtc_device *open_best(void)
{
    gpurtc_device *device = NULL;
    assert_ok(gpurtc_device_open(NULL, &device, &test_error));
    return device;
}
