/* Starting a worker that is not the host's child, and killing it. state.h has the plan. */
#include "process/state.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SPAWN_FLAGS = POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK,
    STARTER_STACK_SIZE = 256 << 10,
    LEAST_WORKER_STACK = 8 << 20,
    LEAST_WORKER_DESCRIPTORS = 1024
};

/* glibc's other name for clone. ThreadSanitizer takes a call by the usual one for a fork. */
int clone_unwatched(int (*run)(void *), void *stack, int flags, void *argument,
                    ...) __asm__("__clone");

/* In shared memory, above the starter's stack: Valgrind and qemu turn the clone into a fork. */
struct errand {
    _Alignas(16) char stack[STARTER_STACK_SIZE];
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    char *arguments[3];
    int failure;
};

/* A host's small soft limits are no reason to cramp a compiler. */
static void raise_limit(int resource, rlim_t least)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur >= least)
        return;
    limit.rlim_cur = limit.rlim_max < least ? limit.rlim_max : least;
    setrlimit(resource, &limit);
}

static int spawn_keeper(const struct errand *errand)
{
    pid_t keeper;
    return posix_spawn(&keeper, errand->arguments[0], &errand->actions, &errand->attributes,
                       errand->arguments, environ);
}

/* The starter. It borrows the memory of the host's thread, which waits, and takes no lock.
 * In a group of its own, a worker does not get a Ctrl-C that the host means to survive, and can be
 * killed together with any linker that it has started. */
static int run_errand(void *user)
{
    struct errand *errand = user;
    raise_limit(RLIMIT_STACK, LEAST_WORKER_STACK);
    raise_limit(RLIMIT_NOFILE, LEAST_WORKER_DESCRIPTORS);
    errand->failure = setpgid(0, 0) != 0 ? errno : spawn_keeper(errand);
    return 0;
}

static void prepare_errand(struct errand *errand, int socket, int record)
{
    posix_spawn_file_actions_init(&errand->actions);
    posix_spawn_file_actions_adddup2(&errand->actions, socket, WORKER_SOCKET);
    const int places[] = {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO, WORKER_RECORD};
    for (size_t i = 0; i < COUNT_OF(places); i++)
        posix_spawn_file_actions_adddup2(&errand->actions, record, places[i]);

    sigset_t all, none;
    sigfillset(&all);
    sigemptyset(&none);
    posix_spawnattr_init(&errand->attributes);
    posix_spawnattr_setsigdefault(&errand->attributes, &all);
    posix_spawnattr_setsigmask(&errand->attributes, &none);
    posix_spawnattr_setflags(&errand->attributes, SPAWN_FLAGS);
}

/* Returns once the starter has exited. None of the host's signal handlers may run in it. */
static pid_t clone_starter(struct errand *errand, int exit_signal)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pid_t starter = clone_unwatched(run_errand, errand->stack + sizeof errand->stack,
                                    CLONE_VM | CLONE_VFORK | exit_signal, errand);
    siginfo_t ending;
    if (starter < 0)
        errand->failure = errno;
    else
        waitid(P_PID, (id_t)starter, &ending, WEXITED | __WALL | (exit_signal ? 0 : WNOWAIT));
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return starter;
}

static int spawn_through_starter(struct process *process, struct errand *errand)
{
    pid_t starter = clone_starter(errand, 0);
    if (starter > 0)
        process->group = starter;
    /* qemu makes only ordinary children. That one is reaped at once, before the host sees it. */
    if (starter < 0 && errand->failure == EINVAL)
        clone_starter(errand, SIGCHLD);
    return errand->failure;
}

bool is_under_nvidias_tools(void)
{
    return getenv("NVIDIA-PROCESS-TRACKING-CONFIGURATION") != NULL;
}

static int spawn_as_child(struct errand *errand)
{
    posix_spawnattr_setflags(&errand->attributes, SPAWN_FLAGS | POSIX_SPAWN_SETPGROUP);
    return spawn_keeper(errand);
}

int starter_run(struct process *process, const char *role, int their_socket)
{
    struct errand *errand =
        mmap(NULL, sizeof *errand, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (errand == MAP_FAILED)
        return errno;
    prepare_errand(errand, their_socket, process->record.number);
    errand->arguments[0] = process->path;
    errand->arguments[1] = (char *)role;
    int failure =
        is_under_nvidias_tools() ? spawn_as_child(errand) : spawn_through_starter(process, errand);
    posix_spawnattr_destroy(&errand->attributes);
    posix_spawn_file_actions_destroy(&errand->actions);
    munmap(errand, sizeof *errand);
    return failure;
}

bool starter_kill_group(struct process *process)
{
    pid_t group = process->group;
    process->group = 0;
    /* A host that waits as debuggers do can reap even a clone, and so set its id free. */
    siginfo_t starter;
    if (!group || waitid(P_PID, (id_t)group, &starter, WEXITED | WNOHANG | WNOWAIT | __WCLONE) != 0)
        return false;
    kill(-group, SIGKILL);
    /* A host that is process 1 or a subreaper has adopted the group's members. */
    while (TEMP_FAILURE_RETRY(waitpid(-group, NULL, 0)) > 0)
        continue;
    waitpid(group, NULL, WNOHANG | __WCLONE);
    return true;
}
