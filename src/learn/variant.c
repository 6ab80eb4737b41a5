/*   variant  = sealed "GPURTCLV" { view code, identity, facts, strings variables, u32 carve-out,
 *              texts bundle, name, target, compiler and summary, reals gain and tolerance,
 *              u32 is exact, u32 registers, u64 created,
 *              since version 2: u32 axis, merged blocks and threads of a repacked block }
 *   identity = digest subject, u64 image, text symbol, text model
 *   facts    = (u32 grid, u32 block) for each axis, u32 shared bytes,
 *              u32 count, (u32 kind, parameter, offset and size, u64 value)...
 */
#include "learn/variant.h"

#include "base/list.h"
#include "base/log.h"

#include <stdlib.h>

static const struct seal_format format = {"learned variant", "GPURTCLV", 2};

void put_real(struct bytes *out, double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    put_u64(out, bits);
}

double get_real(struct reader *in)
{
    uint64_t bits = get_u64(in);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

void identity_put(struct bytes *out, const struct kernel_identity *identity)
{
    put_digest(out, &identity->subject);
    put_u64(out, identity->image);
    put_text(out, identity->symbol);
    put_text(out, identity->model);
}

struct kernel_identity identity_get(struct reader *in)
{
    struct kernel_identity identity = {.subject = get_digest(in)};
    identity.image = get_u64(in);
    identity.symbol = get_text(in);
    identity.model = get_text(in);
    return identity;
}

bool identity_equal(const struct kernel_identity *a, const struct kernel_identity *b)
{
    return a->image == b->image && digest_equal(&a->subject, &b->subject) &&
           strcmp(a->symbol, b->symbol) == 0 && strcmp(a->model, b->model) == 0;
}

struct digest variant_subject(const struct digest *bundle)
{
    struct {
        char magic[SEAL_MAGIC_SIZE];
        struct digest bundle;
    } named = {.bundle = *bundle};
    memcpy(named.magic, format.magic, sizeof named.magic);
    return digest_of((struct view){&named, sizeof named});
}

struct key variant_key(const struct learned_variant *variant)
{
    struct bytes name = {0};
    identity_put(&name, &variant->kernel);
    facts_put(&name, &variant->facts);
    put_u32(&name, variant->is_exact);
    struct key key = key_of_variant(&variant->kernel.subject, digest_of(bytes_view(&name)));
    bytes_free(&name);
    return key;
}

void variant_encode(const struct learned_variant *variant, struct bytes *out)
{
    size_t start = seal_begin(out, &format);
    put_view(out, variant->code);
    identity_put(out, &variant->kernel);
    facts_put(out, &variant->facts);
    put_strings(out, &variant->variables);
    put_u32(out, (uint32_t)variant->carveout);
    const char *texts[] = {variant->bundle, variant->name, variant->target, variant->compiler,
                           variant->summary};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        put_text(out, texts[i]);
    put_real(out, variant->gain);
    put_real(out, variant->tolerance);
    put_u32(out, variant->is_exact);
    put_u32(out, variant->registers);
    put_u64(out, variant->created);
    put_u32(out, variant->regrouping.axis);
    put_u32(out, variant->regrouping.merged);
    put_u32(out, variant->regrouping.threads);
    seal_end(out, start);
}

gpurtc_status variant_decode(struct view bytes, struct arena *arena,
                             struct learned_variant *variant, gpurtc_error **error)
{
    struct view payload;
    gpurtc_status status = seal_open(bytes, &format, &payload, error);
    if (status)
        return status;
    struct reader in = reader_of(payload);
    variant->code = get_view(&in);
    variant->kernel = identity_get(&in);
    variant->facts = facts_get(&in, arena);
    variant->variables = get_strings(&in, arena);
    variant->carveout = (int32_t)get_u32(&in);
    const char **texts[] = {&variant->bundle, &variant->name, &variant->target, &variant->compiler,
                            &variant->summary};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = get_text(&in);
    variant->gain = get_real(&in);
    variant->tolerance = get_real(&in);
    variant->is_exact = get_u32(&in);
    variant->registers = get_u32(&in);
    variant->created = get_u64(&in);
    variant->regrouping = (struct regrouping){0};
    if (seal_version(bytes) >= 2) {
        variant->regrouping.axis = get_below(&in, 3);
        variant->regrouping.merged = get_u32(&in);
        variant->regrouping.threads = get_u32(&in);
    }
    if (arena->failed)
        return FAIL_MEMORY(error);
    return in.failed ? FAIL(error, GPURTC_ERROR_FORMAT, "the learned variant is damaged")
                     : GPURTC_OK;
}

/* ---- Finding ---- */

static int compare_keys(const struct learned_variant *a, const struct learned_variant *b)
{
    struct key first = variant_key(a), second = variant_key(b);
    return memcmp(&first, &second, sizeof first);
}

/* The order does not depend on that of the files, so the same variants give the same code. */
static int compare_variants(const void *first, const void *second)
{
    const struct learned_variant *a = first, *b = second;
    if (a->gain != b->gain)
        return a->gain < b->gain ? 1 : -1;
    return compare_keys(a, b);
}

static bool take_stored(void *user, struct stored *stored)
{
    struct learned_variants *found = user;
    struct view kept = {arena_copy(&found->arena, stored->value.data, stored->value.size),
                        stored->value.size};
    bytes_free(&stored->storage);
    struct learned_variant variant;
    gpurtc_error *error = NULL;
    if (kept.data && !variant_decode(kept, &found->arena, &variant, &error))
        LIST_ADD(&found->arena, found->items, found->count, variant);
    if (error)
        log_warning("variant", "passing over a learned variant: %s", gpurtc_error_message(error));
    gpurtc_error_destroy(error);
    return true;
}

struct learned_variants variants_find(const struct digest *subject, enum server_use server)
{
    struct learned_variants found = {0};
    store_visit_request(store_shared(), subject, take_stored, &found);
    if (server == SERVER_ASKED || (server == SERVER_IF_NONE && !found.count))
        store_fetch_request(store_shared(), subject, take_stored, &found);
    if (found.count)
        qsort(found.items, found.count, sizeof *found.items, compare_variants);
    size_t kept = 0;
    for (size_t i = 0; i < found.count; i++)
        if (!kept || compare_variants(&found.items[kept - 1], &found.items[i]) != 0)
            found.items[kept++] = found.items[i];
    found.count = kept;
    return found;
}
