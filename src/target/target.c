/* Making, naming and storing targets. */
#include "target/architectures.h"

#include "base/names.h"

#include <stdio.h>
#include <string.h>

static void set_nvidia_name(struct target *target)
{
    char suffix[] = {target->suffix, 0};
    char through[24] = "";
    if (target->through_number)
        snprintf(through, sizeof through, "(compute_%u)", target->through_number);
    snprintf(target->name, sizeof target->name, "%s_%u%s%s", target->is_ptx ? "compute" : "sm",
             target->number, suffix, through);
}

void target_set_name(struct target *target)
{
    static const char *const sramecc[] = {"", ":sramecc-", ":sramecc+"};
    static const char *const xnack[] = {"", ":xnack-", ":xnack+"};

    if (target->backend == GPURTC_BACKEND_CUDA)
        set_nvidia_name(target);
    else if (target->backend == GPURTC_BACKEND_HIP)
        snprintf(target->name, sizeof target->name, "%s%s%s", target->processor,
                 sramecc[target->sramecc], xnack[target->xnack]);
    else if (target->backend == GPURTC_BACKEND_OPENCL)
        snprintf(target->name, sizeof target->name, "opencl");
}

struct target target_cuda(unsigned number, char suffix, bool is_ptx)
{
    struct target target = {
        .backend = GPURTC_BACKEND_CUDA, .number = number, .suffix = suffix, .is_ptx = is_ptx};
    target_set_name(&target);
    return target;
}

bool target_has_suffix(unsigned number, char suffix)
{
    return !suffix || (suffix == 'a' && number >= 90) || (suffix == 'f' && number >= 100);
}

struct target target_opencl(const char *platform, const char *device, const char *driver)
{
    struct target target = {.backend = GPURTC_BACKEND_OPENCL};
    /* Each part is cut on its own, so that a long one cannot push the driver's version out. */
    int share = TARGET_IDENTITY_SIZE / 3 - 1;
    snprintf(target.identity, sizeof target.identity, "%.*s\n%.*s\n%.*s", share, platform, share,
             device, share, driver);
    target_set_name(&target);
    return target;
}

bool target_equal(const struct target *a, const struct target *b)
{
    return strcmp(a->name, b->name) == 0 && strcmp(a->identity, b->identity) == 0;
}

void target_list_clear(struct target_list *list)
{
    list->count = 0;
    list->native = list->all = list->all_major = false;
}

bool target_list_add(struct target_list *list, const struct target *target)
{
    for (size_t i = 0; i < list->count; i++)
        if (target_equal(&list->items[i], target))
            return true;
    if (list->count == TARGET_LIST_LIMIT)
        return false;
    list->items[list->count++] = *target;
    return true;
}

/* target = u32 back end, then
 *          CUDA:   u32 number, u32 suffix, u32 is_ptx, u32 through_number
 *          HIP:    text processor, u32 sramecc, u32 xnack
 *          OpenCL: text identity */
void target_put(struct bytes *out, const struct target *target)
{
    put_u32(out, target->backend);
    if (target->backend == GPURTC_BACKEND_CUDA) {
        put_u32(out, target->number);
        put_u32(out, (unsigned char)target->suffix);
        put_u32(out, target->is_ptx);
        put_u32(out, target->through_number);
    } else if (target->backend == GPURTC_BACKEND_HIP) {
        put_text(out, target->processor);
        put_u32(out, target->sramecc);
        put_u32(out, target->xnack);
    } else if (target->backend == GPURTC_BACKEND_OPENCL) {
        put_text(out, target->identity);
    }
}

static void get_text_into(struct reader *in, char *text, size_t size)
{
    if ((size_t)snprintf(text, size, "%s", get_text(in)) >= size)
        in->failed = true;
}

struct target target_get(struct reader *in)
{
    struct target target = {.backend = get_below(in, BACKEND_COUNT)};
    if (target.backend == GPURTC_BACKEND_CUDA) {
        target.number = get_u32(in);
        target.suffix = (char)get_below(in, 'z' + 1);
        target.is_ptx = get_below(in, 2);
        target.through_number = get_u32(in);
        in->failed |= target.suffix && target.suffix < 'a';
    } else if (target.backend == GPURTC_BACKEND_HIP) {
        get_text_into(in, target.processor, sizeof target.processor);
        target.sramecc = get_below(in, FEATURE_ON + 1);
        target.xnack = get_below(in, FEATURE_ON + 1);
        in->failed |= amd_processor_rank(target.processor) == 0;
    } else if (target.backend == GPURTC_BACKEND_OPENCL) {
        get_text_into(in, target.identity, sizeof target.identity);
    }
    if (in->failed)
        return (struct target){0};
    target_set_name(&target);
    return target;
}
