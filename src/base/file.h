/* Whole files. These return 0 or an errno value, and every descriptor closes on exec. */
#ifndef GPURTC_BASE_FILE_H
#define GPURTC_BASE_FILE_H

#include "base/bytes.h"

#include <sys/types.h>

/* Appends the file to `out`. EFBIG if it has more than `limit` bytes. */
int file_read(const char *path, size_t limit, struct bytes *out);
int file_read_descriptor(int descriptor, size_t limit, struct bytes *out);
int file_write_descriptor(int descriptor, struct view contents);
/* Readers see the old file or the whole new one. The temporary, "PATH.tmp-" and 16 random digits,
 * is removed on failure. The umask applies to `mode`. */
int file_replace(const char *path, struct view contents, mode_t mode);
/* Makes the folder and any missing parents. */
int file_make_folders(const char *path, mode_t mode);

/* file_read with an error that names the file. */
gpurtc_status file_load(const char *path, size_t limit, struct bytes *out, gpurtc_error **error);

#endif
