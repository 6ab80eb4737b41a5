/* Preloaded, it reports each worker started, bundle unpacked and compiler loaded. */
#include <dlfcn.h>
#include <link.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <zstd.h>

#define REAL(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))

int posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *file_actions,
                const posix_spawnattr_t *attrp, char *const argv[], char *const envp[])
{
    if (strstr(path, "gpurtc-worker"))
        fputs("witness: a worker was started\n", stderr);
    return REAL(posix_spawn)(pid, path, file_actions, attrp, argv, envp);
}

size_t ZSTD_decompress(void *dst, size_t dstCapacity, const void *src, size_t compressedSize)
{
    fputs("witness: something was unpacked\n", stderr);
    return REAL(ZSTD_decompress)(dst, dstCapacity, src, compressedSize);
}

static int report_compiler(struct dl_phdr_info *library, size_t size, void *user)
{
    (void)size, (void)user;
    if (strstr(library->dlpi_name, "libnvrtc") || strstr(library->dlpi_name, "libhiprtc"))
        fputs("witness: a compiler was loaded\n", stderr);
    return 0;
}

__attribute__((destructor)) static void report_compilers(void)
{
    dl_iterate_phdr(report_compiler, NULL);
}
