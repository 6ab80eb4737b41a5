/* The parent's side of a worker's life. */
#include "process/state.h"

#include "base/clock.h"
#include "base/log.h"
#include "process/locate.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    OUTPUT_TAIL_SIZE = 8192,
    DYING_MILLISECONDS = 500,
    STATUS_UNKNOWN = -1
};

/* A host that has closed its standard streams would otherwise read or print into ours. */
static int move_clear_of_standard(int descriptor)
{
    if (descriptor < 0 || descriptor > WORKER_SOCKET)
        return descriptor;
    int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, WORKER_SOCKET + 1);
    close(descriptor);
    return moved;
}

/* In a process group of its own, the worker does not get a Ctrl-C that the host means to survive,
 * and can be killed together with any linker that it has started. */
static int spawn(struct process *process, const char *role, int their_socket)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, their_socket, WORKER_SOCKET);
    posix_spawn_file_actions_adddup2(&actions, process->output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, process->output, STDERR_FILENO);
    posix_spawn_file_actions_adddup2(&actions, process->output, STDIN_FILENO);

    sigset_t all, none;
    sigfillset(&all);
    sigemptyset(&none);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK |
                                              POSIX_SPAWN_SETPGROUP);

    char *arguments[] = {process->path, (char *)role, NULL};
    pid_t pid;
    int failure = posix_spawn(&pid, process->path, &actions, &attributes, arguments, environ);
    process->pid = failure ? 0 : pid;
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

static int connect_and_spawn(struct process *process, const char *role)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return errno;
    process->socket = move_clear_of_standard(ends[0]);
    int theirs = move_clear_of_standard(ends[1]);
    process->output = move_clear_of_standard(memfd_create("gpurtc-worker", MFD_CLOEXEC));
    bool is_connected = process->socket >= 0 && theirs >= 0 && process->output >= 0;
    int failure = is_connected ? spawn(process, role, theirs) : errno;
    if (theirs >= 0)
        close(theirs);
    return failure;
}

gpurtc_status process_start(const char *role, struct process **process, gpurtc_error **error)
{
    struct process *made = malloc(sizeof *made);
    if (!made)
        return FAIL_MEMORY(error);
    *made = (struct process){.socket = -1, .output = -1, .parent = getpid()};
    gpurtc_status status = process_locate(made->path, error);
    int failure = status ? 0 : connect_and_spawn(made, role);
    if (failure)
        status = FAIL(error, GPURTC_ERROR_IO, "cannot start %s: %s", made->path, strerror(failure));
    if (status) {
        process_stop(made, 0);
        return status;
    }
    log_debug("started worker %d: %s %s", (int)made->pid, made->path, role);
    *process = made;
    return GPURTC_OK;
}

bool process_is_ours(const struct process *process)
{
    return process->parent == getpid();
}

/* Returns the wait status, unless the worker had to be killed or the host reaped it first. Only a
 * child that waitpid has just seen alive is killed: a reaped one's id may be someone else's now. */
static int reap(struct process *process, int grace)
{
    pid_t pid = process->pid;
    process->pid = 0;
    if (!pid)
        return STATUS_UNKNOWN;
    double deadline = clock_milliseconds() + grace;
    int status;
    pid_t reaped;
    while ((reaped = waitpid(pid, &status, WNOHANG)) == 0 && clock_milliseconds() < deadline)
        poll(NULL, 0, 1);
    if (reaped == 0) {
        kill(-pid, SIGKILL);
        (void)TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
    }
    return reaped == pid ? status : STATUS_UNKNOWN;
}

void process_stop(struct process *process, int grace)
{
    if (!process)
        return;
    if (process->pid && process_is_ours(process)) {
        /* Closing would not hang up while the child of a fork holds a copy. */
        shutdown(process->socket, SHUT_RDWR);
        reap(process, grace);
    }
    if (process->socket >= 0)
        close(process->socket);
    if (process->output >= 0)
        close(process->output);
    bytes_free(&process->outbox);
    bytes_free(&process->inbox);
    free(process);
}

static void attach_output(const struct process *process, gpurtc_error **error)
{
    char tail[OUTPUT_TAIL_SIZE + 1];
    off_t size = lseek(process->output, 0, SEEK_END);
    ssize_t got = pread(process->output, tail, OUTPUT_TAIL_SIZE,
                        size > OUTPUT_TAIL_SIZE ? size - OUTPUT_TAIL_SIZE : 0);
    tail[got > 0 ? got : 0] = '\0';
    error_log(error, tail);
}

gpurtc_status process_explain(struct process *process, gpurtc_status status, gpurtc_error **error)
{
    int ending = reap(process, process->has_greeted ? DYING_MILLISECONDS : 0);
    if (!process->has_greeted) {
        error_set(error, status, "%s did not answer as " FRAME_GREETING_TEXT, process->path);
        error_remedy(error, "install the worker that came with this library, or point "
                            "GPURTC_WORKER at it");
    } else if (ending == STATUS_UNKNOWN) {
        error_set(error, status, "the worker process ended without an answer");
    } else if (WIFSIGNALED(ending)) {
        error_set(error, status, "the worker process died of signal %d (%s)", WTERMSIG(ending),
                  strsignal(WTERMSIG(ending)));
        if (WTERMSIG(ending) == SIGKILL)
            error_remedy(error, "if memory ran out, give the job more or lower GPURTC_JOBS");
    } else {
        error_set(error, status, "the worker process exited with status %d", WEXITSTATUS(ending));
    }
    attach_output(process, error);
    return status;
}
