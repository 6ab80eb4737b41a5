#include "support/support.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

_Thread_local gpurtc_error *test_error;

static char scratch[] = "/tmp/gpurtc-test-XXXXXX";
static pid_t scratch_owner;

void check_ok(gpurtc_status status, const char *file, int line)
{
    if (status == GPURTC_OK)
        return;
    print_error("status %d: %s\n%s\n", status, gpurtc_error_message(test_error),
                gpurtc_error_log(test_error));
    _fail(file, line);
}

void check_fails(gpurtc_status status, gpurtc_status expected, const char *const *parts,
                 const char *file, int line)
{
    const char *message = status ? gpurtc_error_message(test_error) : "";
    const char *log = status ? gpurtc_error_log(test_error) : "";
    if (status != expected) {
        print_error("status %d, not %d: %s\n%s\n", status, expected, message, log);
        _fail(file, line);
    }
    for (; *parts; parts++)
        if (!strstr(log, *parts))
            check_contains(message, *parts, file, line);
    gpurtc_error_destroy(test_error);
    test_error = NULL;
}

void check_contains(const char *text, const char *part, const char *file, int line)
{
    if (text && strstr(text, part))
        return;
    print_error("\"%s\" is not in \"%s\"\n", part, text ? text : "(NULL)");
    _fail(file, line);
}

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    remove(path);
    return 0;
}

void scratch_remove(const char *name)
{
    nftw(scratch_path(name), remove_one, 16, FTW_DEPTH | FTW_PHYS);
}

static void scratch_end(void)
{
    if (getpid() == scratch_owner)
        scratch_remove("");
}

void scratch_start(void)
{
    if (!mkdtemp(scratch)) {
        perror(scratch);
        exit(EXIT_FAILURE);
    }
    scratch_owner = getpid();
    atexit(scratch_end);
    setenv("GPURTC_CACHE_DIR", scratch_path("cache"), 1);
    setenv("POCL_CACHE_DIR", scratch_path("pocl"), 1);
    setenv("CUDA_CACHE_DISABLE", "1", 1);
}

const char *scratch_path(const char *name)
{
    static _Thread_local char paths[64][PATH_MAX / 4];
    static _Thread_local size_t made;
    char *path = paths[made++ % 64];
    snprintf(path, sizeof paths[0], "%s/%s", scratch, name);
    return path;
}

const char *scratch_write(const char *name, const char *text)
{
    char *path = (char *)scratch_path(name);
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0755);
        *slash = '/';
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    assert_true(fputs(text, file) >= 0);
    assert_int_equal(fclose(file), 0);
    return path;
}

uint64_t random_next(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return *state ^ (*state >> 29);
}
