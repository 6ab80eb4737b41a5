#ifndef GPURTC_WORKER_COMPILE_H
#define GPURTC_WORKER_COMPILE_H

/* Carries out the parent's orders until it hangs up or sends none for a while, and exits. Returns
 * an exit status only if there is no such parent. */
int compile_serve(void);

#endif
