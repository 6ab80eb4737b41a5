#include "program/owner.h"

#include <stdatomic.h>
#include <stdlib.h>

struct owner {
    gpurtc_bundle handle;
    atomic_size_t references;
    struct bytes bytes;
};

gpurtc_status owner_create(struct bytes *bytes, gpurtc_bundle **bundle, gpurtc_error **error)
{
    struct owner *owner = bytes->failed ? NULL : malloc(sizeof *owner);
    if (!owner) {
        bytes_free(bytes);
        return FAIL_MEMORY(error);
    }
    *owner = (struct owner){{bytes->data, bytes->size, owner}, 1, *bytes};
    *bytes = (struct bytes){0};
    *bundle = &owner->handle;
    return GPURTC_OK;
}

void owner_retain(void *owner)
{
    if (owner)
        atomic_fetch_add(&((struct owner *)owner)->references, 1);
}

void owner_release(void *owner)
{
    struct owner *held = owner;
    if (held && atomic_fetch_sub(&held->references, 1) == 1) {
        bytes_free(&held->bytes);
        free(held);
    }
}
