/* Finding a folder's own files by their names, and no others. */
#ifndef GPURTC_STORE_WALK_H
#define GPURTC_STORE_WALK_H

#include "store/folder.h"

/* Valid during the visit. */
struct own_file {
    struct key key;
    bool is_entry; /* otherwise a temporary or a lease */
    const char *path;
    struct stat status;
};

/* Returns false to stop. */
typedef bool own_file_visitor(void *user, const struct own_file *file);

/* Visits the entries and temporaries whose key starts with `prefix`, in lower case. Links are
 * followed only in a read-only tier. Returns 0 or the first errno value, but visits all it can. */
int walk_entries(const struct folder *folder, const char *prefix, own_file_visitor *visit,
                 void *user);
int walk_leases(const struct folder *folder, own_file_visitor *visit, void *user);

#endif
