#include "common/progress.h"

#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

static const char full_bar[] = "##############################";
static bool is_drawn;

void progress_show(const char *label, size_t done, size_t total)
{
    if (done >= total || !isatty(STDERR_FILENO)) {
        progress_clear();
        return;
    }
    int width = (int)sizeof full_bar - 1;
    int filled = (int)((size_t)width * done / total);
    fprintf(stderr, "\r[%-*.*s] %zu/%zu %.30s\033[K", width, filled, full_bar, done, total, label);
    is_drawn = true;
}

void progress_clear(void)
{
    if (is_drawn)
        fputs("\r\033[K", stderr);
    is_drawn = false;
}
