/* The life of worker processes, with the stand-in NVRTC that the argument names. */
#include "trial.h"

#include "base/clock.h"
#include "base/file.h"

#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PATIENCE_MILLISECONDS = 30000,
    THREADS = 8
};

static struct bytes warnings;

static void note_warning(void *user, gpurtc_log_level level, const char *message)
{
    (void)user, (void)level;
    bytes_format(&warnings, "%s\n", message);
}

static pid_t compiled_by(const struct trial *trial)
{
    return (pid_t)strtol(trial->binary.kernels->symbol + 1, NULL, 10);
}

static pid_t compile_in_worker(const char *text, const char *header)
{
    struct trial trial = {.text = text, .header = header};
    assert_ok(trial_run(&trial));
    pid_t pid = compiled_by(&trial);
    trial_free(&trial);
    return pid;
}

static bool is_in_state(pid_t pid, const char *states)
{
    char path[64];
    struct bytes status = {0};
    snprintf(path, sizeof path, "/proc/%d/stat", (int)pid);
    bool is_in =
        file_read(path, 4096, &status) == 0 && strchr(states, strrchr(status.data, ')')[2]);
    bytes_free(&status);
    return is_in;
}

static bool is_running(pid_t pid)
{
    return is_in_state(pid, "RSDT");
}

static void assert_exits(pid_t pid)
{
    double deadline = clock_milliseconds() + PATIENCE_MILLISECONDS;
    while (is_running(pid) && clock_milliseconds() < deadline)
        usleep(10000);
    assert_false(is_running(pid));
}

static struct compilation *start(struct trial *trial)
{
    struct compilation *compilation;
    assert_ok(compilation_start(&trial->order, &compilation, &test_error));
    return compilation;
}

/* A child of a fork has none of the workers that earlier tests left, and may change what it likes.
 */
static pid_t fork_to(void (*body)(void))
{
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        setenv("CMOCKA_TEST_ABORT", "1", 1);
        signal(SIGABRT, SIG_DFL);
        body();
        _exit(0);
    }
    return child;
}

static void run_in_child(void **state)
{
    int status;
    assert_true(waitpid(fork_to(*(void (**)(void)) * state), &status, 0) > 0);
    assert_int_equal(status, 0);
}

static void a_worker_stays_for_the_next_compile_and_exits_when_idle(void)
{
    pid_t worker = compile_in_worker("one", NULL);
    assert_int_not_equal(worker, getpid());
    assert_int_equal(compile_in_worker("two", NULL), worker);
    assert_exits(worker);
    assert_int_not_equal(compile_in_worker("three", NULL), worker);
}

static void no_more_run_at_once_than_the_jobs_allow(void)
{
    struct trial trial = {.text = "hang"};
    assert_ok(trial_prepare(&trial));
    struct compilation *running[] = {start(&trial), start(&trial), start(&trial)};
    assert_true(running[0] && running[1] && !running[2]);
    assert_int_equal(compilation_wait(running, COUNT_OF(running), 50), COUNT_OF(running));
    compilation_cancel(running[0]);
    compile_in_worker("fine", NULL);
}

static void a_crash_is_an_error_and_the_next_compile_works(void)
{
    assert_fails(trial_status((struct trial){.text = "crash"}), GPURTC_ERROR_COMPILE,
                 "cannot compile main for sm_90", "crashed", "signal 6", "last words");
    compile_in_worker("fine", NULL);
}

static void a_hang_is_an_error_and_the_next_compile_works(void)
{
    set_variable("GPURTC_COMPILE_TIMEOUT", "1");
    assert_fails(trial_status((struct trial){.text = "hang"}), GPURTC_ERROR_COMPILE,
                 "cannot compile main", "after 1 s", "GPURTC_COMPILE_TIMEOUT");
    set_variable("GPURTC_COMPILE_TIMEOUT", NULL);
    compile_in_worker("fine", NULL);
}

static void an_order_may_have_its_own_time(void)
{
    struct trial trial = {.text = "hang"};
    assert_ok(trial_prepare(&trial));
    trial.order.timeout = 1;
    assert_fails(trial_finish(&trial, start(&trial)), GPURTC_ERROR_COMPILE, "after 1 s");
}

static void time_spent_suspended_is_not_the_compilers(void)
{
    set_variable("GPURTC_COMPILE_TIMEOUT", "2");
    struct trial trial = {.text = "hang"};
    assert_ok(trial_prepare(&trial));
    struct compilation *compilation = start(&trial);
    usleep(2100000);
    assert_int_equal(compilation_wait(&compilation, 1, 0), 1);
    assert_fails(trial_finish(&trial, compilation), GPURTC_ERROR_COMPILE, "after 2 s");
}

static void a_worker_that_dies_after_earlier_work_is_replaced(void)
{
    pid_t worker = compile_in_worker("one", NULL);
    kill(worker, SIGSTOP);
    while (!is_in_state(worker, "T"))
        usleep(1000);
    struct trial trial = {.text = "two"};
    assert_ok(trial_prepare(&trial));
    struct compilation *compilation = start(&trial);
    kill(worker, SIGKILL);
    assert_ok(trial_finish(&trial, compilation));
    assert_int_not_equal(compiled_by(&trial), worker);
}

static void a_signal_to_the_whole_job_fails_no_compile(void)
{
    setenv("STAND_IN_SIGNAL_FILE", scratch_write("signal", ""), 1);
    assert_int_not_equal(compile_in_worker("one", NULL), getpid());
    assert_int_equal(count_matches("signal"), 0);
}

static void an_nvrtc_without_family_targets_makes_the_plain_one(void)
{
    struct trial trial = {.text = "", .target = "sm_120f"};
    assert_ok(trial_run(&trial));
    assert_string_equal(trial.binary.target.name, "sm_120");
    assert_contains(trial.binary.warning, "NVRTC 12.9");
    trial_free(&trial);
}

static void missing_builtins_are_named_with_the_remedy(void)
{
    assert_fails(trial_status((struct trial){.text = "builtins"}), GPURTC_ERROR_NO_COMPILER,
                 "libnvrtc-builtins.so.12.8", "tried beside", "copy that file");
}

static void a_host_may_ignore_children_and_close_its_streams(void)
{
    pid_t worker = compile_in_worker("one", NULL);
    kill(worker, SIGKILL);
    assert_exits(worker);
    signal(SIGCHLD, SIG_IGN);
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
    assert_fails(trial_status((struct trial){.text = "crash"}), GPURTC_ERROR_COMPILE, "signal 6");
    compile_in_worker("two", NULL);
    assert_int_equal(fcntl(STDIN_FILENO, F_GETFD), -1);
    assert_int_equal(fcntl(STDOUT_FILENO, F_GETFD), -1);
}

static void a_worker_keeps_none_of_the_hosts_descriptors(void)
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    int writer = fcntl(ends[1], F_DUPFD, 20);
    close(ends[1]);
    compile_in_worker("one", NULL);
    close(writer);
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    char byte;
    assert_int_equal(read(ends[0], &byte, 1), 0);
}

static pid_t parents_worker;

static void compile_with_another_worker(void)
{
    assert_int_not_equal(compile_in_worker("child", NULL), parents_worker);
}

static void the_child_of_a_fork_has_its_own_workers(void)
{
    parents_worker = compile_in_worker("one", NULL);
    run_in_child(&(void *){&(void (*)(void)){compile_with_another_worker}});
    assert_int_equal(compile_in_worker("two", NULL), parents_worker);
}

static int report[2];

static void die_during_a_compile(void)
{
    const char *header = heavy_header("");
    pid_t worker = compile_in_worker("#include \"inner.h\"", header);
    assert_int_equal(count_matches("dying/gpurtc-*"), 1);
    struct trial trial = {.text = "#include \"inner.h\"\nhang", .header = header};
    assert_ok(trial_prepare(&trial));
    struct compilation *compilation = start(&trial);
    compilation_wait(&compilation, 1, 300);
    assert_int_equal(write(report[1], &worker, sizeof worker), sizeof worker);
    raise(SIGKILL);
}

static void a_worker_and_its_files_go_when_the_parent_is_killed(void)
{
    mkdir(scratch_path("dying"), 0700);
    set_variable("TMPDIR", scratch_path("dying"));
    assert_int_equal(pipe(report), 0);
    fork_to(die_during_a_compile);
    close(report[1]);
    pid_t worker;
    assert_int_equal(read(report[0], &worker, sizeof worker), sizeof worker);
    assert_exits(worker);
    assert_int_equal(count_matches("dying/*"), 0);
}

static void the_files_of_a_worker_that_crashes_are_removed(void)
{
    mkdir(scratch_path("crashing"), 0700);
    set_variable("TMPDIR", scratch_path("crashing"));
    struct trial trial = {.text = "#include \"inner.h\"\ncrash", .header = heavy_header("")};
    assert_fails(trial_status(trial), GPURTC_ERROR_COMPILE, "crashed");
    assert_int_equal(count_matches("crashing/*"), 0);
}

static void a_compile_goes_to_the_worker_with_its_precompiled_header(void)
{
    struct trial heavy = {.text = "#include \"inner.h\"", .header = heavy_header("")};
    struct trial light = {.text = "light"};
    assert_ok(trial_prepare(&heavy));
    assert_ok(trial_prepare(&light));
    struct compilation *running[] = {start(&heavy), start(&light)};
    assert_ok(trial_finish(&heavy, running[0]));
    assert_ok(trial_finish(&light, running[1]));
    assert_int_equal(compile_in_worker(heavy.text, heavy.header), compiled_by(&heavy));
}

static void without_its_worker_nvrtc_runs_here_and_hiprtc_does_not(void)
{
    set_variable("GPURTC_WORKER", scratch_path("absent"));
    set_variable("GPURTC_HIPRTC_LIBRARY", getenv("GPURTC_NVRTC_LIBRARY"));
    assert_int_equal(compile_in_worker("one", NULL), getpid());
    assert_contains(warnings.data, "compiling in this process");
    assert_contains(warnings.data, "GPURTC_WORKER");
    if (GPURTC_WITH_HIP)
        assert_fails(trial_status((struct trial){.text = "", .target = "gfx90a"}),
                     GPURTC_ERROR_NO_COMPILER, "only in a worker", "absent");
}

static void a_worker_of_another_release_is_not_used(void)
{
    const char *path;
    assert_ok(compiler_check_worker(&path, &test_error));
    const char *other = scratch_write(
        "other", "#!/bin/sh\nprintf '\\0\\0\\0\\0\\0\\0\\0\\0\\3\\0\\0\\0\\0\\0\\0\\0old' >&3\n"
                 "exec cat <&3 >/dev/null\n");
    chmod(other, 0700);
    set_variable("GPURTC_WORKER", other);
    assert_fails(compiler_check_worker(&path, &test_error), GPURTC_ERROR_IO, "did not answer as");
    assert_int_equal(compile_in_worker("one", NULL), getpid());
    assert_contains(warnings.data, "did not answer as gpurtc-worker " GPURTC_VERSION);
}

static void the_worker_is_found_from_the_build_tree(void)
{
    set_variable("GPURTC_WORKER", NULL);
    assert_int_equal(chdir("/"), 0);
    assert_int_not_equal(compile_in_worker("one", NULL), getpid());
}

static void a_dump_has_the_sources_the_command_and_the_code(void)
{
    set_variable("GPURTC_DUMP_DIR", scratch_path("dump"));
    compile_in_worker("#include \"inner.h\"", "int x;");
    assert_int_equal(count_matches("dump/main-sm_90-*/sources/inner.h"), 1);
    assert_int_equal(count_matches("dump/main-sm_90-*/command.txt"), 1);
    assert_int_equal(count_matches("dump/main-sm_90-*/code.*"), 1);
}

static void a_dump_that_cannot_be_written_is_only_a_warning(void)
{
    set_variable("GPURTC_DUMP_DIR", scratch_write("plain-file", ""));
    compile_in_worker("one", NULL);
    assert_contains(warnings.data, "GPURTC_DUMP_DIR");
}

static void *compile_several(void *unused)
{
    (void)unused;
    for (int i = 0; i < 10; i++)
        compile_in_worker("threaded", NULL);
    return NULL;
}

static void threads_share_the_workers_and_may_end_before_them(void)
{
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, compile_several, NULL);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    compile_in_worker("last", NULL);
}

#define IN_CHILD(body)                                     \
    {                                                      \
#body, run_in_child, NULL, NULL, &(void (*)(void)) \
        {                                                  \
            body                                           \
        }                                                  \
    }

int main(int count, char **arguments)
{
    if (count < 2 || !GPURTC_WITH_CUDA)
        return EXIT_SKIP;
    scratch_start();
    char library[PATH_MAX];
    if (!realpath(arguments[1], library))
        return EXIT_FAILURE;
    setenv("GPURTC_NVRTC_LIBRARY", library, 1);
    setenv("GPURTC_JOBS", "2", 1);
    gpurtc_log_set_callback(note_warning, NULL);
    const struct CMUnitTest tests[] = {
        IN_CHILD(a_worker_stays_for_the_next_compile_and_exits_when_idle),
        IN_CHILD(no_more_run_at_once_than_the_jobs_allow),
        IN_CHILD(a_crash_is_an_error_and_the_next_compile_works),
        IN_CHILD(a_hang_is_an_error_and_the_next_compile_works),
        IN_CHILD(an_order_may_have_its_own_time),
        IN_CHILD(time_spent_suspended_is_not_the_compilers),
        IN_CHILD(a_worker_that_dies_after_earlier_work_is_replaced),
        IN_CHILD(a_signal_to_the_whole_job_fails_no_compile),
        IN_CHILD(an_nvrtc_without_family_targets_makes_the_plain_one),
        IN_CHILD(missing_builtins_are_named_with_the_remedy),
        IN_CHILD(a_host_may_ignore_children_and_close_its_streams),
        IN_CHILD(a_worker_keeps_none_of_the_hosts_descriptors),
        IN_CHILD(the_child_of_a_fork_has_its_own_workers),
        IN_CHILD(a_worker_and_its_files_go_when_the_parent_is_killed),
        IN_CHILD(the_files_of_a_worker_that_crashes_are_removed),
        IN_CHILD(a_compile_goes_to_the_worker_with_its_precompiled_header),
        IN_CHILD(without_its_worker_nvrtc_runs_here_and_hiprtc_does_not),
        IN_CHILD(a_worker_of_another_release_is_not_used),
        IN_CHILD(the_worker_is_found_from_the_build_tree),
        IN_CHILD(a_dump_has_the_sources_the_command_and_the_code),
        IN_CHILD(a_dump_that_cannot_be_written_is_only_a_warning),
        IN_CHILD(threads_share_the_workers_and_may_end_before_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
