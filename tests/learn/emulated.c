/* Preloaded, this runs the kernels of trials.cu and of the replays for the stand-in driver, on a
 * clock of its own. A variant is known by its launch bounds.
 *
 *     EMULATED_GAIN     of every variant (default 2)
 *     EMULATED_ERROR    of a variant's results, relative to their size...
 *     EMULATED_DIVISOR  ...in the launches with this divisor (default: all)
 *     EMULATED_HANG     a file that the first variant to run makes, before it hangs */
#include "standin.h"

#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    THREADS = 32,
    UNBOUNDED = 1024,
    FOUND_CLOSE = 1,
    FOUND_DIFFERENT = 2
};

static double now = 1;
static void (*note_launch)(const struct standin_launch *launch); /* for STANDIN_LAUNCHES */

static double read_clock(void)
{
    return now;
}

static double setting(const char *name, double otherwise)
{
    const char *value = getenv(name);
    return value ? strtod(value, NULL) : otherwise;
}

static void compare(const void *parameters)
{
    const struct {
        const float *a, *b;
        size_t size;
        double tolerance;
        unsigned width, *findings;
    } *given = parameters;
    if (memcmp(given->a, given->b, given->size) == 0)
        return;
    *given->findings |= given->tolerance > 0 ? FOUND_CLOSE : FOUND_DIFFERENT;
    for (size_t i = 0; i < given->size / sizeof(float); i++)
        if (fabsf(given->a[i] - given->b[i]) > given->tolerance * fabsf(given->a[i]))
            *given->findings |= FOUND_DIFFERENT;
}

static void divide(const void *parameters, bool is_variant)
{
    const struct {
        float *out;
        const float *in;
        int divisor;
    } *given = parameters;
    bool errs = is_variant && setting("EMULATED_DIVISOR", given->divisor) == given->divisor;
    double factor = errs ? 1 + setting("EMULATED_ERROR", 0) : 1;
    for (int i = 0; i < THREADS; i++)
        given->out[i] = (float)(factor * given->in[i] / given->divisor);
}

static void run(const struct standin_launch *launch)
{
    static int draws;
    const void *parameters = launch->parameters;
    bool is_variant = launch->max_threads != UNBOUNDED;
    const char *hanging = getenv("EMULATED_HANG");
    if (is_variant && hanging && creat(hanging, 0666) >= 0)
        pause();
    if (note_launch)
        note_launch(launch);
    if (strcmp(launch->symbol, "compare") == 0)
        compare(parameters);
    else if (strcmp(launch->symbol, "divide") == 0)
        divide(parameters, is_variant);
    else if (strcmp(launch->symbol, "draw") == 0)
        **(int *const *)parameters = ++draws;
    now += is_variant ? 1 / setting("EMULATED_GAIN", 2) : 1;
}

__attribute__((constructor)) static void start(void)
{
    note_launch = standin()->run;
    standin()->run = run;
    standin()->milliseconds = read_clock;
}
