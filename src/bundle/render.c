#include "base/list.h"
#include "bundle/flatten.h"
#include "bundle/provenance.h"

#include <stdlib.h>

/* The threads that one wavefront on each of a compute unit's four SIMDs comes to. */
enum {
    AMD_THREADS_PER_WAVE_SLOT = 4 * 64
};

struct edit {
    struct span span;
    const char *text;
};

struct renderer {
    const struct bundle_files *files;
    const struct render_choice *choice;
    struct file_spans blanks; /* empty unless one unit is wanted */
    struct rendering *rendering;
    struct edit *edits; /* of the file at hand */
    size_t edit_count;
};

static void add_edit(struct renderer *renderer, struct span span, const char *text)
{
    LIST_ADD(&renderer->rendering->arena, renderer->edits, renderer->edit_count,
             (struct edit){span, text});
}

static const char *define_constant(struct renderer *renderer, const struct constant_site *site,
                                   const char *value)
{
    struct arena *arena = &renderer->rendering->arena;
    if (renderer->choice->backend != GPURTC_BACKEND_OPENCL)
        return arena_format(arena, "__attribute__((unused)) static constexpr __device__ %s %s = %s",
                            site->type, site->declarator, value);
    /* An enumerator is a constant expression everywhere, but its type is always int. */
    if (text_matches(view_of_text(site->type), "int int32_t") && !strchr(site->declarator, '['))
        return arena_format(arena, "enum { %s = %s }", site->name, value);
    return arena_format(arena, "static __constant %s %s = %s", site->type, site->declarator, value);
}

static const char *fill_in_type(struct arena *arena, const char *value, const char *type)
{
    struct bytes out = {0};
    for (const char *mark; (mark = strstr(value, RENDER_TYPE)); value = mark + 1) {
        bytes_append(&out, value, (size_t)(mark - value));
        bytes_append_text(&out, type);
    }
    bytes_append_text(&out, value);
    const char *text = arena_text(arena, bytes_text(&out));
    arena->failed |= out.failed;
    bytes_free(&out);
    return text;
}

static const char *define_and_check(struct renderer *renderer, const struct constant_site *site,
                                    const char *value)
{
    const char *mark = strstr(value, RENDER_CONDITION);
    if (!mark)
        return define_constant(renderer, site, value);
    struct arena *arena = &renderer->rendering->arena;
    const char *initialiser = arena_format(arena, "%.*s", (int)(mark - value), value);
    const char *definition =
        define_constant(renderer, site, fill_in_type(arena, initialiser, site->type));
    const char *condition = fill_in_type(arena, mark + 1, site->type);
    bool is_c = renderer->choice->backend == GPURTC_BACKEND_OPENCL;
    /* The enumerator keeps the condition out of the message, and C may fold real numbers there. */
    return arena_format(arena,
                        "%s; enum { gpurtc_fits_%s = %s }; %s(gpurtc_fits_%s, "
                        "\"the value given for the constant %s does not fit its type\")",
                        definition, site->name, condition,
                        is_c ? "_Static_assert" : "static_assert", site->name, site->name);
}

static void edit_constants(struct renderer *renderer, uint32_t file)
{
    const struct render_choice *choice = renderer->choice;
    for (size_t i = 0; i < renderer->files->constant_count; i++) {
        const struct constant_site *site = &renderer->files->constants[i];
        if (site->place.file != file ||
            file_spans_cover(&renderer->blanks, file, site->place.span.begin))
            continue;
        const char *text = "";
        for (size_t n = 0; n < choice->constant_count; n++)
            if (strcmp(choice->constants[n].name, site->name) == 0)
                text = define_and_check(renderer, site, choice->constants[n].value);
        add_edit(renderer, site->place.span, text);
    }
}

static const char *spell_bounds(struct renderer *renderer, const struct render_bounds *bounds)
{
    struct arena *arena = &renderer->rendering->arena;
    if (!bounds->min_blocks)
        return arena_format(arena, " __launch_bounds__(%u) ", bounds->max_threads);
    /* HIP counts wavefronts on a SIMD where CUDA counts blocks on a multiprocessor. */
    uint64_t least = bounds->min_blocks;
    if (renderer->choice->backend == GPURTC_BACKEND_HIP)
        least = (least * bounds->max_threads + AMD_THREADS_PER_WAVE_SLOT - 1) /
                AMD_THREADS_PER_WAVE_SLOT;
    return arena_format(arena, " __launch_bounds__(%u, %llu) ", bounds->max_threads,
                        (unsigned long long)least);
}

/* Bounds for "*" serve every kernel that has none of its own. */
static const struct render_bounds *find_bounds(const struct render_choice *choice,
                                               const char *kernel)
{
    const struct render_bounds *found = NULL;
    for (size_t i = 0; i < choice->bounds_count; i++)
        if (strcmp(choice->bounds[i].kernel, kernel) == 0 ||
            (!found && strcmp(choice->bounds[i].kernel, "*") == 0))
            found = &choice->bounds[i];
    return found && found->max_threads ? found : NULL;
}

static void edit_bounds(struct renderer *renderer, uint32_t file)
{
    for (size_t i = 0; i < renderer->files->kernel_count; i++) {
        const struct kernel_site *site = &renderer->files->kernels[i];
        const struct render_bounds *bounds =
            site->file == file ? find_bounds(renderer->choice, site->name) : NULL;
        if (!bounds || file_spans_cover(&renderer->blanks, file, site->offset))
            continue;
        if (site->written.end)
            add_edit(renderer, site->written, "");
        add_edit(renderer, (struct span){site->offset, site->offset},
                 spell_bounds(renderer, bounds));
    }
}

static int compare_edits(const void *left, const void *right)
{
    const struct edit *a = left, *b = right;
    return (a->span.begin > b->span.begin) - (a->span.begin < b->span.begin);
}

static void apply_edits(struct renderer *renderer, char *text, size_t size, struct bytes *out)
{
    if (renderer->edit_count)
        qsort(renderer->edits, renderer->edit_count, sizeof *renderer->edits, compare_edits);
    size_t done = 0;
    for (size_t i = 0; i < renderer->edit_count; i++) {
        const struct edit *edit = &renderer->edits[i];
        files_blank(text + edit->span.begin, edit->span.end - edit->span.begin);
        files_append_text(out, text + done, edit->span.begin - done);
        bytes_append_text(out, edit->text);
        done = edit->span.begin;
    }
    files_append_text(out, text + done, size - done);
}

static struct view keep(struct arena *arena, struct bytes *bytes)
{
    const char *copy = arena_copy(arena, bytes->data, bytes->size);
    struct view view = {copy ? copy : "", copy ? bytes->size : 0};
    arena->failed |= bytes->failed;
    bytes_free(bytes);
    return view;
}

static struct packed_file render_file(struct renderer *renderer, uint32_t index)
{
    struct packed_file file = renderer->files->files[index];
    if (!file.is_users)
        return file;
    struct bytes copy = {0}, out = {0};
    bytes_append(&copy, file.text.data, file.text.size);
    renderer->edits = NULL;
    renderer->edit_count = 0;
    edit_constants(renderer, index);
    if (renderer->choice->backend != GPURTC_BACKEND_OPENCL)
        edit_bounds(renderer, index);
    for (size_t i = 0; copy.data && i < renderer->blanks.count; i++) {
        struct span span = renderer->blanks.items[i].span;
        if (renderer->blanks.items[i].file == index)
            files_blank(copy.data + span.begin, span.end - span.begin);
    }
    if (copy.data)
        apply_edits(renderer, copy.data, copy.size, &out);
    out.failed |= copy.failed;
    bytes_free(&copy);
    file.text = keep(&renderer->rendering->arena, &out);
    return file;
}

static gpurtc_status render_flat(struct renderer *renderer, const struct indices *closure,
                                 gpurtc_error **error)
{
    struct rendering *rendering = renderer->rendering;
    struct packed_file *files = arena_array(&rendering->arena, closure->count, sizeof *files);
    if (!files)
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < closure->count; i++)
        files[i] = render_file(renderer, closure->items[i]);
    struct bytes flat = {0};
    gpurtc_status status = flatten(files, closure->count, &flat, error);
    LIST_ADD(&rendering->arena, rendering->mains, rendering->main_count,
             (struct rendered_file){files->name, keep(&rendering->arena, &flat)});
    return status;
}

/* `is_listed` spares the sources of one program from listing a header twice. */
static gpurtc_status render_source(struct renderer *renderer, const struct indices *closure,
                                   bool *is_listed, gpurtc_error **error)
{
    struct rendering *rendering = renderer->rendering;
    struct arena *arena = &rendering->arena;
    bool is_flat = renderer->choice->backend == GPURTC_BACKEND_OPENCL;
    for (size_t i = 0; i < closure->count; i++) {
        uint32_t index = closure->items[i];
        const struct packed_file *file = &renderer->files->files[index];
        if (i && is_listed[index])
            continue;
        if (file->is_users)
            LIST_ADD(arena, rendering->manifest, rendering->manifest_count,
                     (struct rendered_file){file->name, file->text});
        if (is_flat)
            continue;
        struct rendered_file rendered = {file->name, render_file(renderer, index).text};
        if (i)
            LIST_ADD(arena, rendering->headers, rendering->header_count, rendered);
        else
            LIST_ADD(arena, rendering->mains, rendering->main_count, rendered);
        is_listed[index] |= i > 0;
    }
    return is_flat ? render_flat(renderer, closure, error) : GPURTC_OK;
}

/* Gives the range of sources that the choice names, and for a unit sets its blanks. */
static bool locate(const struct bundle *bundle, struct renderer *renderer, size_t *first,
                   size_t *end)
{
    const struct render_choice *choice = renderer->choice;
    *first = 0;
    *end = bundle->source_count;
    if (choice->mode == GPURTC_MODE_RDC)
        return digest_equal(&choice->source, &bundle->digest);
    for (size_t i = 0; choice->mode != GPURTC_MODE_ONEFILE && i < bundle->unit_count; i++) {
        if (digest_equal(&choice->source, &bundle->units[i].digest)) {
            *first = bundle->units[i].source;
            renderer->blanks =
                files_unit_blanks(renderer->files, i, *first, &renderer->rendering->arena);
            *end = *first + 1;
            return true;
        }
    }
    for (; *first < bundle->source_count; ++*first) {
        *end = *first + 1;
        if (digest_equal(&choice->source, &bundle->sources[*first].digest))
            return true;
    }
    return false;
}

static void digest_headers(struct rendering *rendering)
{
    struct bytes all = {0};
    for (size_t i = 0; i < rendering->header_count; i++) {
        struct digest digest = digest_of(rendering->headers[i].text);
        put_text(&all, rendering->headers[i].name);
        put_digest(&all, &digest);
    }
    rendering->header_digest = digest_of(bytes_view(&all));
    rendering->arena.failed |= all.failed;
    bytes_free(&all);
}

gpurtc_status bundle_render(const struct bundle *bundle, const struct bundle_files *files,
                            const struct render_choice *choice, struct rendering *rendering,
                            gpurtc_error **error)
{
    *rendering = (struct rendering){0};
    struct renderer renderer = {.files = files, .choice = choice, .rendering = rendering};
    size_t first, end;
    if (!locate(bundle, &renderer, &first, &end))
        return FAIL(error, GPURTC_ERROR_NOT_FOUND,
                    "the bundle %s does not have the source that the request was made from",
                    bundle->name);
    bool *is_listed = arena_array(&rendering->arena, files->file_count, sizeof *is_listed);
    gpurtc_status status = GPURTC_OK;
    for (size_t i = first; is_listed && i < end && !status; i++)
        status = render_source(&renderer, &files->closures[i], is_listed, error);
    if (choice->mode == GPURTC_MODE_RDC) {
        rendering->links = files->links;
        rendering->link_count = files->link_count;
    }
    provenance_name_paths(rendering);
    digest_headers(rendering);
    if (!status && rendering->arena.failed)
        status = FAIL_MEMORY(error);
    if (status)
        rendering_free(rendering);
    return status;
}

void rendering_free(struct rendering *rendering)
{
    arena_free(&rendering->arena);
    *rendering = (struct rendering){0};
}
