#include "spy.h"

#include <dlfcn.h>
#include <pthread.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

#define REAL(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))
#define NOTE(field) (counts.field += is_ours(__builtin_return_address(0)))

/* dlsym allocates, so the allocator is reached by glibc's other names for it. */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *old, size_t size);

static _Thread_local struct spied counts;

static int is_ours(void *caller)
{
    Dl_info info;
    return dladdr(caller, &info) && info.dli_fname && strstr(info.dli_fname, "libgpurtc.so");
}

struct spied spy_counts(void)
{
    return counts;
}

void *malloc(size_t size)
{
    NOTE(allocations);
    return __libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
    NOTE(allocations);
    return __libc_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
    NOTE(allocations);
    return __libc_realloc(ptr, size);
}

int pthread_mutex_lock(pthread_mutex_t *mutex)
{
    NOTE(locks);
    return REAL(pthread_mutex_lock)(mutex);
}

int posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *file_actions,
                const posix_spawnattr_t *attrp, char *const argv[], char *const envp[])
{
    NOTE(spawns);
    return REAL(posix_spawn)(pid, path, file_actions, attrp, argv, envp);
}

size_t ZSTD_decompress(void *dst, size_t dstCapacity, const void *src, size_t compressedSize)
{
    NOTE(unpacks);
    return REAL(ZSTD_decompress)(dst, dstCapacity, src, compressedSize);
}
