/* Bundles whose bytes the library owns, shared by their handle and the programs made from them. */
#ifndef GPURTC_PROGRAM_OWNER_H
#define GPURTC_PROGRAM_OWNER_H

#include "base/bytes.h"

/* Takes over `bytes`, on failure too. */
gpurtc_status owner_create(struct bytes *bytes, gpurtc_bundle **bundle, gpurtc_error **error);
/* Both take a bundle's `owner`, which may be NULL. */
void owner_retain(void *owner);
void owner_release(void *owner);

#endif
