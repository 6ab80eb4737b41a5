/* What the files of this folder share. */
#ifndef GPURTC_PROCESS_STATE_H
#define GPURTC_PROCESS_STATE_H

#include "process/frame.h"

#include <limits.h>
#include <sys/types.h>

/* Where a worker finds its end of the socket. */
enum {
    WORKER_SOCKET = 3
};

struct process {
    int socket;
    struct bytes outbox;
    size_t sent;
    struct bytes inbox;
    size_t taken; /* of the inbox, by the message that was handed out last */
    bool has_greeted;

    /* Only in the parent. */
    pid_t parent;
    pid_t pid;  /* 0 once it has been reaped */
    int output; /* a file in memory with its standard output and error */
    char path[PATH_MAX];
};

#endif
