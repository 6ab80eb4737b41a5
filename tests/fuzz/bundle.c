/* A bundle: parsed, unpacked and rendered. Mutating compressed bytes gets nowhere, so what follows
 * the bundle is read as changes to its unpacked files: u16 distance from the start or, if the top
 * bit is set, from the end, where the tables are; then a byte to exclusive-or there. */
#include "fuzz.h"

#include "bundle/render.h"

#include <zstd.h>

enum {
    LARGEST_UNPACKED = 1 << 20,
    CHANGE_SIZE = 3,
    FROM_THE_END = 0x8000,
    MOST_RENDERED = 3
};

static void touch_files(const struct rendered_file *files, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        touch_text(files[i].name);
        touch(files[i].text);
    }
}

static void render(const struct bundle *bundle, const struct bundle_files *files, gpurtc_mode mode,
                   struct digest source)
{
    struct render_constant constants[MOST_RENDERED];
    struct render_bounds bounds[MOST_RENDERED];
    struct render_choice choice = {
        .mode = mode, .source = source, .constants = constants, .bounds = bounds};
    for (size_t i = 0; i < MOST_RENDERED; i++) {
        if (i < bundle->constant_count)
            constants[choice.constant_count++] =
                (struct render_constant){bundle->constants[i].name, "{1, 2}"};
        if (i < bundle->kernel_count)
            bounds[choice.bounds_count++] = (struct render_bounds){bundle->kernels[i].name, 64, 2};
    }
    for (choice.backend = GPURTC_BACKEND_CUDA; choice.backend <= GPURTC_BACKEND_OPENCL;
         choice.backend++) {
        struct rendering rendering;
        if (bundle_render(bundle, files, &choice, &rendering, NULL))
            continue;
        touch_files(rendering.mains, rendering.main_count);
        touch_files(rendering.headers, rendering.header_count);
        touch_files(rendering.links, rendering.link_count);
        touch_files(rendering.manifest, rendering.manifest_count);
        rendering_free(&rendering);
    }
}

static void unpack_and_render(const struct bundle *bundle)
{
    struct bundle_files *files;
    if (bundle_unpack(bundle, &files, NULL))
        return;
    for (size_t i = 0; i < bundle->unit_count && i < MOST_RENDERED; i++)
        render(bundle, files, GPURTC_MODE_PERKERNEL, bundle->units[i].digest);
    if (bundle->source_count)
        render(bundle, files, GPURTC_MODE_ONEFILE, bundle->sources[0].digest);
    render(bundle, files, GPURTC_MODE_RDC, bundle->digest);
    bundle_files_free(files);
}

/* Leaves `packed` as it is if it does not unpack. */
static void apply_changes(struct view *packed, const uint8_t *changes, size_t size)
{
    static char plain[LARGEST_UNPACKED], repacked[ZSTD_COMPRESSBOUND(LARGEST_UNPACKED)];
    static ZSTD_CCtx *context;
    size_t length = ZSTD_decompress(plain, sizeof plain, packed->data, packed->size);
    if (ZSTD_isError(length) || !length)
        return;
    for (size_t i = 0; i + CHANGE_SIZE <= size; i += CHANGE_SIZE) {
        size_t place = changes[i] | (size_t)changes[i + 1] << 8;
        size_t distance = place % FROM_THE_END % length;
        plain[place & FROM_THE_END ? length - 1 - distance : distance] ^= (char)changes[i + 2];
    }
    if (!context)
        context = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, -10);
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    *packed =
        (struct view){repacked, ZSTD_compress2(context, repacked, sizeof repacked, plain, length)};
    require(!ZSTD_isError(packed->size));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *copy = exact_copy(data, size);
    reseal(copy, size);
    struct view whole = {copy, size}, found;
    for (size_t offset = 0; bundle_find(whole, &offset, &found);)
        touch(found);
    struct bundle bundle;
    if (bundle_parse(whole, &bundle, NULL) == GPURTC_OK) {
        struct bytes encoded = {0};
        bundle_encode(&bundle, &encoded);
        bytes_free(&encoded);
        apply_changes(&bundle.packed, data + bundle.bytes.size, size - bundle.bytes.size);
        unpack_and_render(&bundle);
        bundle_free(&bundle);
    }
    free(copy);
    return 0;
}
