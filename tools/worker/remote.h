#ifndef GPURTC_WORKER_REMOTE_H
#define GPURTC_WORKER_REMOTE_H

/* Answers the parent's questions about the remote tier until it hangs up. The exit status. */
int remote_serve(void);

#endif
