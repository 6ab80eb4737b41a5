/* A progress bar on stderr, drawn only on a terminal. */
#ifndef GPURTC_TOOLS_COMMON_PROGRESS_H
#define GPURTC_TOOLS_COMMON_PROGRESS_H

#include <stddef.h>

/* Draws the bar over the last one. It goes away by itself once `done` reaches `total`. */
void progress_show(const char *label, size_t done, size_t total);
/* Removes the bar, if there is one: call it before printing anything else. */
void progress_clear(void);

#endif
