/* Entries are code that will run, so whoever can write them must be someone the user trusts. */
#ifndef GPURTC_STORE_TRUST_H
#define GPURTC_STORE_TRUST_H

#include <stdbool.h>
#include <sys/stat.h>

struct trust {
    bool any_owner;
    bool any_group;
};

/* NULL if a file or folder can be trusted. Otherwise the reason and the remedy. */
const char *trust_objection(const struct stat *status, struct trust trust);

#endif
