#include "store/trust.h"

#include <grp.h>
#include <pwd.h>
#include <string.h>
#include <unistd.h>

enum {
    ACCOUNT_TEXT_SIZE = 2048
};

/* Many systems give each user a group of their own and a umask that lets it write. Group 0 never
 * counts: container platforms put every user in it. */
static bool has_private_group(const struct stat *status)
{
    struct passwd user, *has_user = NULL;
    struct group group, *has_group = NULL;
    char user_text[ACCOUNT_TEXT_SIZE], group_text[ACCOUNT_TEXT_SIZE];
    if (status->st_gid == 0)
        return false;
    getpwuid_r(status->st_uid, &user, user_text, sizeof user_text, &has_user);
    getgrgid_r(status->st_gid, &group, group_text, sizeof group_text, &has_group);
    return has_user && has_group && user.pw_gid == group.gr_gid && !group.gr_mem[0] &&
           strcmp(user.pw_name, group.gr_name) == 0;
}

const char *trust_objection(const struct stat *status, struct trust trust)
{
    if (status->st_mode & S_IWOTH)
        return "every user can write to it; run chmod o-w on it, or choose another";
    if (!trust.any_owner && status->st_uid != 0 && status->st_uid != geteuid())
        return "it belongs to another user; choose another, or set GPURTC_CACHE_SHARED=1 to trust "
               "its owner and group";
    if (!trust.any_group && (status->st_mode & S_IWGRP) && !has_private_group(status))
        return "its group can write to it; run chmod g-w on it, or set GPURTC_CACHE_SHARED=1 to "
               "trust the group";
    return NULL;
}
