#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    READ_STEP = 4096
};

int file_read_descriptor(int descriptor, size_t limit, struct bytes *out)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return errno;
    if ((uint64_t)status.st_size > limit)
        return EFBIG;
    /* One read takes a regular file whole; pipes and /proc give no size and take several. */
    size_t known = S_ISREG(status.st_mode) ? (size_t)status.st_size : 0;
    size_t start = out->size;
    for (;;) {
        size_t had = out->size;
        size_t step = known > had - start ? known - (had - start) : READ_STEP;
        char *place = bytes_extend(out, step);
        if (!place)
            return ENOMEM;
        ssize_t got = read(descriptor, place, step);
        bytes_truncate(out, had + (got > 0 ? (size_t)got : 0));
        if (got < 0 && errno != EINTR)
            return errno;
        if (out->size - start > limit)
            return EFBIG;
        if (got == 0 || (known && out->size - start == known))
            return 0;
    }
}

int file_read(const char *path, size_t limit, struct bytes *out)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return errno;
    int failure = file_read_descriptor(descriptor, limit, out);
    close(descriptor);
    return failure;
}

/* A write past the job's limit on file size raises SIGXFSZ, which would end the host. */
static bool would_pass_size_limit(int descriptor, size_t more)
{
    struct rlimit limit;
    struct stat status;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY &&
           fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) &&
           (rlim_t)status.st_size + more > limit.rlim_cur;
}

int file_write_descriptor(int descriptor, struct view contents)
{
    if (would_pass_size_limit(descriptor, contents.size))
        return EFBIG;
    const char *data = contents.data;
    for (size_t done = 0; done < contents.size;) {
        ssize_t wrote = write(descriptor, data + done, contents.size - done);
        if (wrote > 0)
            done += (size_t)wrote;
        else if (wrote == 0)
            return EIO;
        else if (errno != EINTR)
            return errno;
    }
    return 0;
}

int file_replace(const char *path, struct view contents, mode_t mode)
{
    /* Process ids and host names repeat across containers, so the name is random. */
    uint64_t nonce;
    if (getrandom(&nonce, sizeof nonce, 0) != sizeof nonce)
        return errno;
    char temporary[PATH_MAX];
    if (snprintf(temporary, sizeof temporary, "%s.tmp-%016" PRIx64, path, nonce) >= PATH_MAX)
        return ENAMETOOLONG;
    int descriptor = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (descriptor < 0)
        return errno;
    int failure = file_write_descriptor(descriptor, contents);
    /* Network file systems report a full disk only now. */
    if (close(descriptor) != 0 && !failure)
        failure = errno;
    if (!failure && rename(temporary, path) != 0)
        failure = errno;
    if (failure)
        unlink(temporary);
    return failure;
}

static int make_folder(const char *path, mode_t mode)
{
    if (mkdir(path, mode) == 0)
        return 0;
    int failure = errno;
    struct stat status;
    if (stat(path, &status) != 0)
        return failure;
    return S_ISDIR(status.st_mode) ? 0 : ENOTDIR;
}

int file_make_folders(const char *path, mode_t mode)
{
    int failure = make_folder(path, mode);
    if (failure != ENOENT || !*path)
        return failure;
    char parent[PATH_MAX];
    if (snprintf(parent, sizeof parent, "%s", path) >= PATH_MAX)
        return ENAMETOOLONG;
    for (char *slash = strchr(parent + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        failure = make_folder(parent, mode);
        if (failure)
            return failure;
        *slash = '/';
    }
    return make_folder(path, mode);
}

gpurtc_status file_load(const char *path, size_t limit, struct bytes *out, gpurtc_error **error)
{
    int failure = file_read(path, limit, out);
    if (!failure)
        return GPURTC_OK;
    if (failure == EFBIG)
        return FAIL(error, GPURTC_ERROR_LIMIT, "%s is larger than the limit of %zu bytes", path,
                    limit);
    gpurtc_status status = failure == ENOENT ? GPURTC_ERROR_NOT_FOUND : GPURTC_ERROR_IO;
    return FAIL(error, status, "cannot read %s: %s", path, strerror(failure));
}
