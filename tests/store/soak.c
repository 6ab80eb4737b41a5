/* 32 processes read, write, prune and clear one small cache while some are killed at random.
 * Then one process compiles four times as many variants as its cache can hold.
 * Usage: test-store-soak [REQUESTS [SEED]] */
#include "client.h"
#include "support/support.h"

#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PROCESSES = 32,
    VARIANTS = 48,
    ENTRY_BYTES = 4096,
    REQUESTS_PER_PRUNE = 30,
    REQUESTS_PER_CLEAR = 100,
    REQUESTS_PER_KILL = 50,
    REQUESTS_PER_VARIANT = 10
};

static struct totals {
    _Atomic unsigned requests, verdicts[VERDICT_COUNT], prunes, clears, failed_upkeep, warnings;
} * totals;

static unsigned wanted_requests = 1000;
static uint64_t seed = 1;

static void count_warning(void *user, gpurtc_log_level level, const char *message)
{
    (void)user;
    totals->warnings += level == GPURTC_LOG_WARNING;
    fprintf(stderr, "%s\n", message);
}

static void do_upkeep(uint64_t *random)
{
    gpurtc_prune_desc prune = {sizeof prune, .max_bytes = VARIANTS / 2 * ENTRY_BYTES};
    if (random_next(random) % REQUESTS_PER_PRUNE == 0) {
        totals->failed_upkeep += gpurtc_cache_prune(&prune, NULL, NULL) != GPURTC_OK;
        totals->prunes++;
    }
    if (random_next(random) % REQUESTS_PER_CLEAR == 0) {
        totals->failed_upkeep += gpurtc_cache_clear(true, NULL, NULL) != GPURTC_OK;
        totals->clears++;
    }
}

static pid_t start_process(uint64_t random)
{
    pid_t process = fork();
    assert_true(process >= 0);
    if (process)
        return process;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGSEGV, SIG_DFL);
    while (totals->requests < wanted_requests) {
        /* Low numbers are asked for most, as in a real mix of jobs. */
        uint64_t range = 1 + random_next(&random) % VARIANTS;
        totals->verdicts[request_variant((unsigned)(random_next(&random) % range))]++;
        totals->requests++;
        do_upkeep(&random);
    }
    _exit(0);
}

static bool has_crashed(pid_t process)
{
    int status;
    return waitpid(process, &status, 0) != process ||
           (status && !(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL));
}

static void no_request_fails_and_no_code_is_wrong(void **state)
{
    (void)state;
    pid_t processes[PROCESSES];
    unsigned kills = 0, crashes = 0;
    for (size_t i = 0; i < PROCESSES; i++)
        processes[i] = start_process(random_next(&seed));
    while (totals->requests < wanted_requests) {
        poll(NULL, 0, (int)(random_next(&seed) % 10));
        if (kills >= totals->requests / REQUESTS_PER_KILL)
            continue;
        pid_t *victim = &processes[random_next(&seed) % PROCESSES];
        kill(*victim, SIGKILL);
        crashes += has_crashed(*victim);
        *victim = start_process(random_next(&seed));
        kills++;
    }
    for (size_t i = 0; i < PROCESSES; i++)
        crashes += has_crashed(processes[i]);
    print_message("%u requests: %u hits, %u compiles, %u failed, %u wrong; %u prunes, %u clears, "
                  "%u kills, %u warnings\n",
                  totals->requests, totals->verdicts[WAS_CACHED], totals->verdicts[WAS_COMPILED],
                  totals->verdicts[HAS_FAILED], totals->verdicts[HAS_WRONG_CODE], totals->prunes,
                  totals->clears, kills, totals->warnings);
    assert_int_equal(totals->verdicts[HAS_FAILED] + totals->verdicts[HAS_NO_COMPILER], 0);
    assert_int_equal(totals->verdicts[HAS_WRONG_CODE], 0);
    assert_int_equal(crashes + totals->failed_upkeep + totals->warnings, 0);
    assert_true(totals->verdicts[WAS_CACHED] && totals->verdicts[WAS_COMPILED] && kills);
    gpurtc_cache_report report = {.size = sizeof report};
    assert_ok(gpurtc_cache_verify(false, NULL, NULL, &report, &test_error));
    assert_int_equal(report.damaged, 0);
}

static void add_size(void *total, const gpurtc_entry *entry)
{
    *(uint64_t *)total += entry->bytes > ENTRY_BYTES ? entry->bytes : ENTRY_BYTES;
}

static void a_kernel_in_use_outlasts_many_variants_under_a_limit(void **state)
{
    (void)state;
    unsigned count = wanted_requests / REQUESTS_PER_VARIANT;
    gpurtc_cache_desc cache = {sizeof cache, scratch_path("limited"), "", "",
                               .max_bytes = count / 4 * ENTRY_BYTES};
    assert_ok(gpurtc_cache_configure(&cache, &test_error));
    for (unsigned i = 0; i < count; i++) {
        assert_int_equal(request_variant(i), WAS_COMPILED);
        assert_int_equal(request_variant(0), WAS_CACHED);
        uint64_t size = 0;
        assert_ok(gpurtc_cache_list(add_size, &size, &test_error));
        assert_in_range(size, 1, cache.max_bytes);
    }
    assert_int_equal(request_variant(1), WAS_COMPILED);
}

int main(int count, char **arguments)
{
    if (count > 1)
        wanted_requests = (unsigned)strtoul(arguments[1], NULL, 10);
    if (count > 2)
        seed = strtoull(arguments[2], NULL, 10);
    scratch_start();
    totals = mmap(NULL, sizeof *totals, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    gpurtc_cache_desc cache = {sizeof cache, .read_only_tiers = "", .remote = "",
                               .max_bytes = VARIANTS * 3 / 4 * ENTRY_BYTES};
    if (totals == MAP_FAILED || gpurtc_cache_configure(&cache, NULL))
        return EXIT_FAILURE;
    if (request_variant(0) == HAS_NO_COMPILER)
        return EXIT_SKIP;
    gpurtc_log_set_callback(count_warning, NULL);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_request_fails_and_no_code_is_wrong),
        cmocka_unit_test(a_kernel_in_use_outlasts_many_variants_under_a_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
