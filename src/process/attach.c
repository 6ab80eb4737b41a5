/* The worker's side of its life. */
#include "process/state.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static const struct timespec watch_interval = {.tv_nsec = 100000000};

static struct {
    pid_t parent;
    sigset_t signals;
    void (*last_rites)(void);
} watch;

/* PR_SET_PDEATHSIG would fire when the thread that started us ends, and the socket stays open
 * while a fork of the parent lives, so neither can tell that the parent is gone. */
static void *watch_parent(void *unused)
{
    (void)unused;
    while (getppid() == watch.parent && sigtimedwait(&watch.signals, NULL, &watch_interval) < 0)
        continue;
    if (watch.last_rites)
        watch.last_rites();
    _exit(EXIT_FAILURE);
}

static bool start_watching(void (*last_rites)(void))
{
    watch.parent = getppid();
    watch.last_rites = last_rites;
    sigemptyset(&watch.signals);
    sigaddset(&watch.signals, SIGTERM);
    sigaddset(&watch.signals, SIGINT);
    sigaddset(&watch.signals, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &watch.signals, NULL);
    pthread_t thread;
    return pthread_create(&thread, NULL, watch_parent, NULL) == 0 && pthread_detach(thread) == 0;
}

struct process *process_attach(void (*last_rites)(void))
{
    static struct process parent = {.socket = WORKER_SOCKET, .output = -1, .has_greeted = true};
    struct stat status;
    if (fstat(WORKER_SOCKET, &status) != 0 || !S_ISSOCK(status.st_mode))
        return NULL;
    fcntl(WORKER_SOCKET, F_SETFD, FD_CLOEXEC);
#ifdef SYS_close_range
    /* An inherited pipe or lock of the host's would stay open for as long as we live. */
    syscall(SYS_close_range, WORKER_SOCKET + 1, ~0U, 0);
#endif
    if (!start_watching(last_rites))
        return NULL;
    process_send(&parent, FRAME_GREETING,
                 (struct view){FRAME_GREETING_TEXT, strlen(FRAME_GREETING_TEXT)});
    return &parent;
}
