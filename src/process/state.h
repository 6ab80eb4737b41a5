/* What the files of this folder share.
 *
 * A worker is not a child of its host, which may wait for all of those, or reap any:
 *
 *     host --- starter      leads a new process group, starts the keeper, and exits at once
 *              keeper       gpurtc-worker as it was started: waits, and notes how the worker ended
 *               `- worker   forked by process_attach
 *
 * The starter is a "clone" child, which raises no SIGCHLD and which wait() does not see. The host
 * leaves it unreaped until it stops the worker, so the group's id cannot become anyone else's.
 *
 * The record is a file in memory: a struct ending, then all that the worker prints. The host holds
 * a lock on it, which no fork inherits and which goes when the host exits, calls exec or closes its
 * descriptors. The worker then leaves. */
#ifndef GPURTC_PROCESS_STATE_H
#define GPURTC_PROCESS_STATE_H

#include "base/held.h"
#include "process/frame.h"

#include <limits.h>
#include <sys/types.h>

/* Where a worker finds its end of the socket, and the record. */
enum {
    WORKER_SOCKET = 3,
    WORKER_RECORD,
    FIRST_FREE_DESCRIPTOR
};

struct ending {
    int is_known;
    int status; /* as from waitpid */
};

struct process {
    struct held socket;
    unsigned fork_depth; /* of the process that it belongs to */
    struct bytes outbox;
    size_t sent;
    struct bytes inbox;
    size_t taken; /* of the inbox, by the message that was handed out last */
    bool has_greeted;

    /* Only in the host. */
    pid_t group; /* 0 if no starter keeps the id */
    struct held record;
    char path[PATH_MAX];
};

/* -1 if the host has closed it, and in the child of a fork. */
int process_socket(const struct process *process);

/* Starts the program at `process->path`, and sets `group`. Returns 0 or an errno value. */
int starter_run(struct process *process, const char *role, int their_socket);
/* Kills the whole group and reaps the starter. False if there is no group that is surely ours. */
bool starter_kill_group(struct process *process);

/* compute-sanitizer and ncu follow every child, through pipes that they open in it. They crash at a
 * spawn by a clone, and end a child that closes those pipes. */
bool is_under_nvidias_tools(void);

#endif
