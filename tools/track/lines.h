/* The lines of a text file, plain or gzip, whichever way they end. */
#ifndef TRACK_LINES_H
#define TRACK_LINES_H

#include <gpurtc/gpurtc.h>
#include <zlib.h>

enum {
    MAX_LINE_SIZE = 1 << 16,
    BLOCK_SIZE = 4 * MAX_LINE_SIZE
};

struct lines {
    const char *name;
    gzFile file;
    uint32_t number; /* of the line in `text` */
    size_t size;
    char *text;       /* ends with '\n'; the reader's to change, until the next line */
    char *next, *end; /* what is still unread in the block */
    bool is_drained, follows_return;
    int read_errno;
    char block[BLOCK_SIZE + 2];
};

/* "-" is stdin. */
gpurtc_status lines_open(struct lines *lines, const char *path, gpurtc_error **error);
/* At the end of the file, `size` is 0. */
gpurtc_status lines_next(struct lines *lines, gpurtc_error **error);
void lines_close(struct lines *lines);

/* What messages call the file. */
const char *input_name(const char *path);

#endif
