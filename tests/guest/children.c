/* A host's children are its own, and workers are not among them. */
#include "guest.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    OWN_STATUS = 7
};

static volatile sig_atomic_t signals;

static void count_signal(int number)
{
    (void)number;
    signals++;
}

static void assert_no_child(void)
{
    assert_int_equal(wait(NULL), -1);
    assert_int_equal(errno, ECHILD);
}

static void workers_raise_no_signal_and_are_not_waited_for(void **state)
{
    (void)state;
    use_stand_in_compiler();
    signal(SIGCHLD, count_signal);
    assert_ok(warm("one"));
    assert_no_child();
    assert_fails(warm("crash"), GPURTC_ERROR_COMPILE, "signal 6");
    assert_no_child();
    assert_int_equal(signals, 0);
}

static void the_servers_worker_is_not_waited_for(void **state)
{
    (void)state;
    use_stand_in_compiler();
    use_server();
    assert_ok(warm("one"));
    assert_no_child();
    assert_string_equal(warnings(), "");
}

/* As process 1 of a container does. */
static void a_host_that_adopts_orphans_waits_only_until_they_are_idle(void **state)
{
    (void)state;
    use_stand_in_compiler();
    use_server();
    assert_int_equal(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
    assert_ok(warm("one"));
    while (wait(NULL) > 0)
        continue;
    assert_ok(warm("two"));
    assert_string_equal(warnings(), "");
}

static void nvidias_tools_are_given_an_ordinary_child(void **state)
{
    (void)state;
    use_stand_in_compiler();
    setenv("GPURTC_COMPILE_TIMEOUT", "1", 1);
    setenv("NVIDIA-PROCESS-TRACKING-CONFIGURATION", "", 1);
    assert_ok(warm("one"));
    assert_int_equal(waitpid(-1, NULL, WNOHANG), 0);
    assert_fails(warm("hang"), GPURTC_ERROR_COMPILE, "was stopped");
    while (wait(NULL) > 0)
        continue;
}

static void a_host_that_adopts_orphans_is_left_no_zombies(void **state)
{
    (void)state;
    use_stand_in_compiler();
    setenv("GPURTC_COMPILE_TIMEOUT", "1", 1);
    assert_int_equal(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
    assert_fails(warm("crash"), GPURTC_ERROR_COMPILE, "signal 6");
    assert_fails(warm("hang"), GPURTC_ERROR_COMPILE, "was stopped");
    assert_int_equal(waitpid(-1, NULL, __WALL | WNOHANG), -1);
}

/* Stands for the ids wrapping round. */
static pid_t fork_with_id(pid_t id)
{
    FILE *last = fopen("/proc/sys/kernel/ns_last_pid", "w");
    if (!last || fprintf(last, "%d", id - 1) < 0 || fclose(last) != 0)
        _exit(EXIT_SKIP);
    return fork();
}

/* As process 1 of a namespace, in which it can kill all the others and take over their ids. */
static _Noreturn void reuse_every_id(int wait_options)
{
    assert_int_equal(getpid(), 1);
    assert_ok(warm(wait_options ? "one" : "two"));
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    const pid_t last_id = child;
    for (pid_t id = 2; id <= last_id; id++)
        kill(id, SIGKILL);
    while (waitpid(-1, NULL, wait_options) > 0)
        continue;

    int gate[2];
    assert_int_equal(pipe(gate), 0);
    for (pid_t id = 2; id <= last_id; id++) {
        if ((child = fork_with_id(id)) == 0)
            _exit(close(gate[1]) || read(gate[0], &(char){0}, 1) ? 0 : OWN_STATUS);
        setpgid(child, child);
    }
    const pid_t last_child = child;
    assert_ok(warm(wait_options ? "three" : "four"));
    close(gate[1]);
    int statuses = 0;
    for (int id = 2, status; id <= last_child; id++)
        statuses += waitpid(id, &status, 0) == id && status == W_EXITCODE(OWN_STATUS, 0);
    assert_int_equal(statuses, last_id - 1);
    _exit(0);
}

static int status_of(pid_t child)
{
    int status = -1;
    waitpid(child, &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE;
}

static void a_child_that_gets_a_workers_id_keeps_its_life_and_status(void **state)
{
    (void)state;
    use_stand_in_compiler();
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    const int ways_to_wait[] = {0, __WALL};
    for (size_t i = 0; i < COUNT_OF(ways_to_wait); i++) {
        pid_t child = fork();
        if (child == 0 && unshare(CLONE_NEWPID) != 0 && unshare(CLONE_NEWUSER | CLONE_NEWPID) != 0)
            _exit(EXIT_SKIP);
        pid_t first = child == 0 ? fork() : -1;
        if (first == 0)
            reuse_every_id(ways_to_wait[i]);
        if (child == 0)
            _exit(status_of(first));
        int status = status_of(child);
        if (status == EXIT_SKIP) {
            unsetenv("CMOCKA_TEST_ABORT");
            skip();
        }
        assert_int_equal(status, 0);
    }
}

int test_children(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(workers_raise_no_signal_and_are_not_waited_for),
        cmocka_unit_test(the_servers_worker_is_not_waited_for),
        cmocka_unit_test(a_host_that_adopts_orphans_waits_only_until_they_are_idle),
        cmocka_unit_test(nvidias_tools_are_given_an_ordinary_child),
        cmocka_unit_test(a_host_that_adopts_orphans_is_left_no_zombies),
        cmocka_unit_test(a_child_that_gets_a_workers_id_keeps_its_life_and_status),
    };
    return scenarios_run(tests, COUNT_OF(tests));
}
