/* Reads the named numeric columns of a CSV file, in any of the forms that people save. */
#ifndef TRACK_CSV_INPUT_H
#define TRACK_CSV_INPUT_H

#include <gpurtc/gpurtc.h>

enum {
    MAX_COLUMNS = 32
};

enum column_flags {
    COLUMN_REAL = 0,
    COLUMN_INTEGER = 1,
    COLUMN_OPTIONAL = 2 /* the column, or any of its cells, may be absent, and then reads as 0 */
};

struct column {
    const char *name; /* NULL ends the list */
    unsigned flags;
};

struct cell {
    double real;
    int64_t integer;
};

/* Cells are in the order of the caller's columns. */
struct row {
    const char *file;
    uint32_t line;
    struct cell cells[MAX_COLUMNS];
    bool has_column[MAX_COLUMNS];
};

typedef gpurtc_status row_visitor(void *user, const struct row *row, gpurtc_error **error);

/* `path` may be "-" for stdin, and the file may be compressed with gzip. */
gpurtc_status csv_read(const char *path, const struct column *columns, row_visitor *visit,
                       void *user, gpurtc_error **error);

/* An error that starts with the file and the line. `remedy` may be NULL. */
gpurtc_status row_error(const struct row *row, gpurtc_error **error, const char *remedy,
                        const char *format, ...) __attribute__((format(printf, 4, 5)));
/* Refuses the row if the `count` that the caller has kept of an event is already the limit. */
gpurtc_status row_check_count(const struct row *row, size_t count, gpurtc_error **error);

#endif
