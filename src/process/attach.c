/* The worker's side of its life. state.h has the plan. */
#include "process/state.h"

#include "base/fork.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static const struct timespec watch_interval = {.tv_nsec = 100000000};

static struct {
    sigset_t signals;
    void (*last_rites)(void);
} watch;

/* The socket cannot tell, as it stays open while a fork of the host lives. */
static bool is_host_there(void)
{
    struct flock whole = {.l_type = F_WRLCK};
    return fcntl(WORKER_RECORD, F_GETLK, &whole) == 0 && whole.l_type != F_UNLCK;
}

static void *watch_host(void *unused)
{
    (void)unused;
    while (is_host_there() && sigtimedwait(&watch.signals, NULL, &watch_interval) < 0)
        continue;
    if (watch.last_rites)
        watch.last_rites();
    _exit(EXIT_FAILURE);
}

static bool start_watching(void (*last_rites)(void))
{
    watch.last_rites = last_rites;
    sigemptyset(&watch.signals);
    sigaddset(&watch.signals, SIGTERM);
    sigaddset(&watch.signals, SIGINT);
    sigaddset(&watch.signals, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &watch.signals, NULL);
    pthread_t thread;
    return pthread_create(&thread, NULL, watch_host, NULL) == 0 && pthread_detach(thread) == 0;
}

/* Its copy of the socket hides the worker's end from the host until the record says how it came. */
static _Noreturn void keep(pid_t worker)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    prctl(PR_SET_NAME, "gpurtc-keeper");
    struct ending ending = {0};
    ending.is_known = TEMP_FAILURE_RETRY(waitpid(worker, &ending.status, 0)) == worker;
    _exit(pwrite(WORKER_RECORD, &ending, sizeof ending, 0) < 0 ? EXIT_FAILURE : EXIT_SUCCESS);
}

struct process *process_attach(void (*last_rites)(void))
{
    static struct process host = {.has_greeted = true};
    struct stat status;
    if (fstat(WORKER_SOCKET, &status) != 0 || !S_ISSOCK(status.st_mode) || !is_host_there())
        return NULL;
    fcntl(WORKER_SOCKET, F_SETFD, FD_CLOEXEC);
    fcntl(WORKER_RECORD, F_SETFD, FD_CLOEXEC);
#ifdef SYS_close_range
    /* An inherited pipe or lock of the host's would stay open for as long as we live. */
    if (!is_under_nvidias_tools())
        syscall(SYS_close_range, FIRST_FREE_DESCRIPTOR, ~0U, 0);
#endif
    /* With no process to spare there is no keeper, and the host cannot say how a worker died. */
    pid_t worker = fork();
    if (worker > 0)
        keep(worker);
    host.fork_depth = fork_depth();
    if (!held_take(&host.socket, WORKER_SOCKET, WORKER_SOCKET) || !start_watching(last_rites))
        return NULL;
    process_send(&host, FRAME_GREETING,
                 (struct view){FRAME_GREETING_TEXT, strlen(FRAME_GREETING_TEXT)});
    return &host;
}
