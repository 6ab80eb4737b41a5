/* A record is named by the format's version, the device's model, the bundle and the options. It has
 * a case for each set of constants that the program was tuned with, the latest first.
 *
 *   record    = sealed (u32 count, (digest of the given constants, view of a case)...)
 *   case      = u32 count, (text constant, u64 value)...,
 *               u32 count, (text kernel, u32 threads, u32 blocks)...
 *
 * A tuned constant was checked only beside the other constants' values, so such a case serves
 * those values alone. The latest case that has only launch bounds serves any others. */
#include "program/tuning.h"

#include "request/constant.h"
#include "store/store.h"

#include <inttypes.h>
#include <string.h>

enum {
    CASE_LIMIT = 64
};

static const struct seal_format format = {"tuning record", "GPURTCTU", 1};

void tuning_add_bounds(struct tuning *tuning, struct arena *arena, const char *kernel,
                       gpurtc_bounds bounds)
{
    struct bundle_bounds *rows = arena_grow(arena, tuning->rows, tuning->row_count, sizeof *rows);
    if (!rows)
        return;
    tuning->rows = rows;
    rows[tuning->row_count++] = (struct bundle_bounds){arena_text(arena, kernel), "*",
                                                       bounds.max_threads, bounds.min_blocks};
}

void tuning_add_constant(struct tuning *tuning, struct arena *arena, const char *name,
                         int64_t value)
{
    struct tuned_constant *constants =
        arena_grow(arena, tuning->constants, tuning->constant_count, sizeof *constants);
    if (!constants)
        return;
    tuning->constants = constants;
    constants[tuning->constant_count++] = (struct tuned_constant){arena_text(arena, name), value};
}

struct tuning tuning_copy(const struct tuning *tuning, struct arena *arena)
{
    struct tuning copy = {0};
    for (size_t i = 0; i < tuning->constant_count; i++)
        tuning_add_constant(&copy, arena, tuning->constants[i].name, tuning->constants[i].value);
    for (size_t i = 0; i < tuning->row_count; i++) {
        const struct bundle_bounds *row = &tuning->rows[i];
        tuning_add_bounds(&copy, arena, row->kernel,
                          (gpurtc_bounds){row->max_threads, row->min_blocks});
    }
    return copy;
}

struct plan_tuning tuning_for_plan(const struct tuning *tuning, struct arena *arena)
{
    gpurtc_constant *constants = arena_array(arena, tuning->constant_count, sizeof *constants);
    for (size_t i = 0; constants && i < tuning->constant_count; i++) {
        const char *text = arena_format(arena, "%" PRId64, tuning->constants[i].value);
        constants[i] =
            (gpurtc_constant){tuning->constants[i].name, GPURTC_TYPE_TEXT, text, strlen(text)};
    }
    return (struct plan_tuning){
        {tuning->rows, tuning->row_count}, constants, constants ? tuning->constant_count : 0};
}

/* ---- Names. The descriptor's arrays have not been checked yet. ---- */

static struct digest digest_and_free(struct bytes *bytes)
{
    struct digest digest = digest_of(bytes_view(bytes));
    bytes_free(bytes);
    return digest;
}

static struct digest name_of(gpurtc_backend backend, const char *model, const struct bundle *bundle,
                             const gpurtc_program_desc *desc)
{
    struct bytes name = {0};
    put_text(&name, format.magic);
    put_u32(&name, format.version);
    put_u32(&name, backend);
    put_text(&name, model);
    put_digest(&name, &bundle->digest);
    for (size_t i = 0; desc->options && i < desc->option_count; i++)
        put_text(&name, desc->options[i]);
    return digest_and_free(&name);
}

static struct digest digest_of_constants(const gpurtc_program_desc *desc)
{
    struct bytes all = {0};
    for (size_t i = 0; desc->constants && i < desc->constant_count; i++) {
        const gpurtc_constant *constant = &desc->constants[i];
        bool is_readable = constant->value && constant->size <= CONSTANT_SIZE_LIMIT;
        put_text(&all, constant->name);
        put_view(&all, (struct view){constant->value, is_readable ? constant->size : 0});
    }
    return digest_and_free(&all);
}

/* ---- The record ---- */

struct record {
    struct stored stored;
    size_t count;
    struct digest constants[CASE_LIMIT];
    struct view cases[CASE_LIMIT];
};

/* A record that is absent or damaged has no cases. */
static void read_record(const struct digest *name, struct record *record)
{
    record->count = 0;
    record->stored = (struct stored){0};
    struct view payload;
    if (!store_get_record(store_shared(), name, &record->stored) ||
        seal_check(record->stored.value, &format, &payload) != SEAL_SOUND)
        return;
    struct reader in = reader_of(payload);
    size_t count = get_below(&in, CASE_LIMIT + 1);
    for (size_t i = 0; i < count; i++) {
        record->constants[i] = get_digest(&in);
        record->cases[i] = get_view(&in);
    }
    record->count = in.failed ? 0 : count;
}

static void put_case(struct bytes *out, const struct tuning *tuning)
{
    put_u32(out, (uint32_t)tuning->constant_count);
    for (size_t i = 0; i < tuning->constant_count; i++) {
        put_text(out, tuning->constants[i].name);
        put_u64(out, (uint64_t)tuning->constants[i].value);
    }
    put_u32(out, (uint32_t)tuning->row_count);
    for (size_t i = 0; i < tuning->row_count; i++) {
        put_text(out, tuning->rows[i].kernel);
        put_u32(out, tuning->rows[i].max_threads);
        put_u32(out, tuning->rows[i].min_blocks);
    }
}

static bool get_case(struct view bytes, struct arena *arena, struct tuning *tuning)
{
    struct reader in = reader_of(bytes);
    for (uint32_t left = get_u32(&in); left > 0 && !in.failed; left--) {
        const char *name = get_text(&in);
        tuning_add_constant(tuning, arena, name, (int64_t)get_u64(&in));
    }
    for (uint32_t left = get_u32(&in); left > 0 && !in.failed; left--) {
        const char *kernel = get_text(&in);
        uint32_t threads = get_u32(&in);
        tuning_add_bounds(tuning, arena, kernel, (gpurtc_bounds){threads, get_u32(&in)});
    }
    return !in.failed && !arena->failed;
}

static const struct view *choose_case(const struct record *record, const gpurtc_program_desc *desc)
{
    struct digest constants = digest_of_constants(desc);
    const struct view *general = NULL;
    for (size_t i = 0; i < record->count; i++) {
        if (digest_equal(&record->constants[i], &constants))
            return &record->cases[i];
        struct reader in = reader_of(record->cases[i]);
        if (!general && get_u32(&in) == 0)
            general = &record->cases[i];
    }
    return general;
}

bool tuning_find_for_model(gpurtc_backend backend, const char *model, const struct bundle *bundle,
                           const gpurtc_program_desc *desc, struct arena *arena,
                           struct tuning *tuning)
{
    struct digest name = name_of(backend, model, bundle, desc);
    struct record record;
    read_record(&name, &record);
    const struct view *chosen = record.count ? choose_case(&record, desc) : NULL;
    struct tuning found = {0};
    bool is_sound = chosen && get_case(*chosen, arena, &found);
    bytes_free(&record.stored.storage);
    *tuning = is_sound ? found : (struct tuning){0};
    return tuning->row_count + tuning->constant_count > 0;
}

bool tuning_find(const struct tuning_subject *subject, struct arena *arena, struct tuning *tuning)
{
    const gpurtc_device_info *device = &subject->device->info;
    return tuning_find_for_model(device->backend, device->name, subject->bundle, subject->desc,
                                 arena, tuning);
}

static void put_record(struct bytes *out, const struct digest *constants, struct view latest,
                       const struct record *earlier)
{
    size_t kept[CASE_LIMIT], count = 0;
    for (size_t i = 0; i < earlier->count && count + 1 < CASE_LIMIT; i++)
        if (!digest_equal(&earlier->constants[i], constants))
            kept[count++] = i;
    size_t start = seal_begin(out, &format);
    put_u32(out, (uint32_t)count + 1);
    put_digest(out, constants);
    put_view(out, latest);
    for (size_t i = 0; i < count; i++) {
        put_digest(out, &earlier->constants[kept[i]]);
        put_view(out, earlier->cases[kept[i]]);
    }
    seal_end(out, start);
}

bool tuning_keep(const struct tuning_subject *subject, const struct tuning *tuning)
{
    const gpurtc_device_info *device = &subject->device->info;
    struct digest name = name_of(device->backend, device->name, subject->bundle, subject->desc);
    struct digest constants = digest_of_constants(subject->desc);
    struct bytes latest = {0}, out = {0};
    struct record record;
    read_record(&name, &record);
    put_case(&latest, tuning);
    put_record(&out, &constants, bytes_view(&latest), &record);
    bytes_free(&record.stored.storage);
    if (!latest.failed && !out.failed)
        store_put_record(store_shared(), &name, bytes_view(&out));

    /* The store reports no failure, so the way to know is to look. */
    read_record(&name, &record);
    struct view stored = record.stored.value;
    bool is_kept =
        record.count && stored.size == out.size && memcmp(stored.data, out.data, out.size) == 0;
    bytes_free(&record.stored.storage);
    bytes_free(&latest);
    bytes_free(&out);
    return is_kept;
}
