/* Threads of one job that ask for the same and for different kernels. */
#include "client.h"
#include "support/support.h"

#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    THREADS = 16,
    READY = 1,
    COMMON = 2,
    FIRST_OWN = 100
};

struct asker {
    pthread_t thread;
    unsigned variant;
    _Atomic enum verdict verdict;
};

static void *ask(void *user)
{
    struct asker *asker = user;
    asker->verdict = request_variant(asker->variant);
    return NULL;
}

static void start(struct asker *asker, unsigned variant)
{
    asker->variant = variant;
    asker->verdict = VERDICT_COUNT;
    assert_int_equal(pthread_create(&asker->thread, NULL, ask, asker), 0);
}

static enum verdict finish(struct asker *asker)
{
    pthread_join(asker->thread, NULL);
    return asker->verdict;
}

static void threads_compile_a_common_kernel_once_and_their_own_each(void **state)
{
    (void)state;
    struct asker askers[THREADS];
    unsigned verdicts[VERDICT_COUNT] = {0};
    for (unsigned i = 0; i < THREADS; i++)
        start(&askers[i], i % 2 ? COMMON : FIRST_OWN + i);
    for (unsigned i = 0; i < THREADS; i++)
        verdicts[finish(&askers[i])]++;
    assert_int_equal(verdicts[WAS_COMPILED], THREADS / 2 + 1);
    assert_int_equal(verdicts[WAS_CACHED], THREADS / 2 - 1);
}

/* Must be first: only a worker that has yet to start waits at the gate. */
static void a_hit_never_waits_behind_a_miss(void **state)
{
    (void)state;
    const char *gate = scratch_write("gate", "");
    struct asker miss, hits[THREADS - 1];
    start(&miss, 0);
    while (access(scratch_path("waiting"), F_OK) != 0 && miss.verdict == VERDICT_COUNT)
        poll(NULL, 0, 5);
    for (size_t i = 0; i < THREADS - 1; i++)
        start(&hits[i], READY);
    for (size_t i = 0; i < THREADS - 1; i++)
        assert_int_equal(finish(&hits[i]), WAS_CACHED);
    assert_int_equal(miss.verdict, VERDICT_COUNT);
    unlink(gate);
    assert_int_equal(finish(&miss), WAS_COMPILED);
}

int main(void)
{
    scratch_start();
    const char *worker = getenv("GPURTC_WORKER");
    if (!worker)
        return EXIT_FAILURE;
    setenv("REAL_WORKER", worker, 1);
    worker = scratch_write("worker", "#!/bin/sh\n"
                                     "while [ -e \"${0%/*}/gate\" ]; do\n"
                                     "    : >\"${0%/*}/waiting\"; sleep 0.02\n"
                                     "done\n"
                                     "exec \"$REAL_WORKER\" \"$@\"\n");
    chmod(worker, 0755);
    setenv("GPURTC_WORKER", worker, 1);

    /* Another process fills the cache, so that this one has no worker yet. */
    int status = 0;
    if (fork() == 0)
        _exit(request_variant(READY));
    if (wait(&status) < 0 || WEXITSTATUS(status) == HAS_NO_COMPILER)
        return EXIT_SKIP;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_hit_never_waits_behind_a_miss),
        cmocka_unit_test(threads_compile_a_common_kernel_once_and_their_own_each),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
