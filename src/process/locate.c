#include "process/locate.h"

#include "base/bytes.h"
#include "base/settings.h"
#include "process/layout.h"

#include <dlfcn.h>
#include <errno.h>
#include <libgen.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define WORKER_NAME "gpurtc-worker"

/* From the folder of this code: installed as a library or a program, copied, or in a build tree. */
static const char *const relative_folders[] = {LIBDIR_TO_LIBEXEC, BINDIR_TO_LIBEXEC, ".",
                                               "../../tools/worker"};

static bool find_own_file(char file[PATH_MAX])
{
    Dl_info info;
    struct link_map *map = NULL;
    if (!dladdr1(relative_folders, &info, (void **)&map, RTLD_DL_LINKMAP) || !*map->l_name)
        return realpath("/proc/self/exe", file);
    /* The name may be relative to a folder that the program has left since; the origin never is. */
    char origin[PATH_MAX];
    char path[PATH_MAX];
    const char *slash = strrchr(map->l_name, '/');
    return dlinfo(map, RTLD_DI_ORIGIN, origin) == 0 &&
           snprintf(path, sizeof path, "%s/%s", origin, slash ? slash + 1 : "") < PATH_MAX &&
           realpath(path, file);
}

static bool find_nearby(char path[PATH_MAX], struct bytes *tried)
{
    char file[PATH_MAX];
    struct stat own;
    if (!find_own_file(file) || stat(file, &own) != 0)
        return false;
    const char *folder = dirname(file);
    for (size_t i = 0; i < COUNT_OF(relative_folders); i++) {
        if (snprintf(path, PATH_MAX, "%s/%s/" WORKER_NAME, folder, relative_folders[i]) >= PATH_MAX)
            continue;
        /* A relative path can lead into a folder such as /tmp, where anyone can plant a program. */
        struct stat found;
        if (stat(path, &found) == 0 &&
            (found.st_uid == own.st_uid || found.st_uid == geteuid() || found.st_uid == 0))
            return true;
        if (!strstr(bytes_text(tried), path))
            bytes_format(tried, "%s, ", path);
    }
    return false;
}

gpurtc_status process_locate(char path[PATH_MAX], gpurtc_error **error)
{
    const char *named = settings_get()->worker;
    if (named) {
        snprintf(path, PATH_MAX, "%s", named);
        if (access(named, X_OK) == 0)
            return GPURTC_OK;
        error_set(error, GPURTC_ERROR_NOT_FOUND, "cannot run %s: %s", named, strerror(errno));
        error_remedy(error, "correct or unset GPURTC_WORKER");
        return GPURTC_ERROR_NOT_FOUND;
    }
    struct bytes tried = {0};
    bool found = find_nearby(path, &tried);
    if (!found) {
        snprintf(path, PATH_MAX, "%s", INSTALLED_LIBEXEC "/" WORKER_NAME);
        found = access(path, X_OK) == 0;
    }
    if (!found) {
        error_set(error, GPURTC_ERROR_NOT_FOUND, "cannot find " WORKER_NAME " (tried %s%s)",
                  bytes_text(&tried), path);
        error_remedy(error, "install it with the library, or point GPURTC_WORKER at it");
    }
    bytes_free(&tried);
    return found ? GPURTC_OK : GPURTC_ERROR_NOT_FOUND;
}
