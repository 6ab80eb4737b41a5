#include "trial/sources.h"

#include "base/clock.h"
#include "base/list.h"
#include "base/log.h"
#include "bundle/lexer.h"
#include "request/plan.h"
#include "resolve/build.h"
#include "resolve/record.h"

/* ---- The original ---- */

struct finding {
    const struct digest *request;
    const gpurtc_device *device;
    struct arena *arena;
    struct original *original;
};

static void describe(const struct finding *finding, const struct request *request)
{
    struct original *original = finding->original;
    const struct target *device = &finding->device->target;
    original->bundle = arena_text(finding->arena, request->name);
    original->target = *device;
    if (request->target.suffix)
        original->target = target_cuda(device->number, request->target.suffix, false);
    for (size_t i = 0; i < request->options.count; i++) {
        const char *option = request->options.items[i];
        if (text_matches(view_of_text(option), "--fmad=false --ptxas-options=*") &&
            !strstr(option, "maxrregcount"))
            strings_add(finding->arena, &original->options, arena_text(finding->arena, option));
    }
}

/* A fatbin has the text as it is. */
static void read_ptx(const struct finding *finding, struct view code)
{
    const char *start = memmem(code.data, code.size, ".version", strlen(".version"));
    size_t size = start ? code.size - (size_t)(start - (const char *)code.data) : 0;
    const char *text = arena_copy(finding->arena, start, size);
    finding->original->ptx = ptx_read_module(finding->arena, text ? text : "");
}

static gpurtc_status compile_to_ptx(const struct finding *finding, const struct bundle *bundle,
                                    const struct request *watched, gpurtc_error **error)
{
    struct arena arena = {0};
    struct target target = target_cuda(watched->target.number, watched->target.suffix, true);
    struct request request;
    struct build_job job = {.request = &request};
    gpurtc_status status = plan_retarget(bundle, watched, &target, &arena, &request, error);
    if (!status)
        status = build_run(&(struct build){bundle, .is_forced = true}, &job, 1, error);
    if (!status) {
        describe(finding, watched);
        read_ptx(finding, job.binary.code);
    }
    build_job_free(&job);
    arena_free(&arena);
    return status;
}

static gpurtc_status visit_recorded(void *user, const struct recorded *recorded,
                                    gpurtc_error **error)
{
    const struct finding *finding = user;
    for (size_t i = 0; i < recorded->count && !finding->original->bundle; i++) {
        struct digest digest;
        if (request_digest(&recorded->requests[i], &digest) &&
            digest_equal(&digest, finding->request))
            return compile_to_ptx(finding, recorded->bundle, &recorded->requests[i], error);
    }
    return GPURTC_OK;
}

gpurtc_status sources_find_original(const char *folder, const struct digest *request,
                                    const gpurtc_device *device, struct arena *arena,
                                    struct original *original, gpurtc_error **error)
{
    struct finding finding = {request, device, arena, original};
    *original = (struct original){0};
    gpurtc_status status =
        record_visit(watch_recording(arena, folder), visit_recorded, &finding, error);
    if (!status && !original->bundle)
        return FAIL(error, GPURTC_ERROR_NOT_FOUND, "its bundle is missing from %s", folder);
    return status;
}

/* ---- Candidates ---- */

struct draft {
    struct candidate *candidate;
    gpurtc_bundle *made;
    struct bundle bundle;
    struct plan plan;
    bool is_planned;
};

static gpurtc_status plan_draft(const struct original *original, const struct ptx_kernel *kernel,
                                struct draft *draft, gpurtc_error **error)
{
    struct arena *arena = kernel->arena;
    struct strings options = {0};
    strings_add(arena, &options, "-w");
    for (size_t i = 0; i < original->options.count; i++)
        strings_add(arena, &options, original->options.items[i]);
    if (draft->candidate->option)
        strings_add(arena, &options,
                    arena_format(arena, "--ptxas-options=%s", draft->candidate->option));
    struct bytes source = {0};
    gpurtc_status status = GPURTC_OK;
    if (!ptx_write_variant(kernel, &draft->candidate->recipe, &source))
        status = FAIL(error, GPURTC_ERROR_UNSUPPORTED, "its PTX cannot be lifted");
    if (!status)
        status = gpurtc_bundle_create(GPURTC_DESC(gpurtc_source_desc, .path = "variant.cu",
                                                  .text = source.data, .options = options.items,
                                                  .option_count = options.count),
                                      &draft->made, error);
    bytes_free(&source);
    if (!status)
        status = bundle_parse((struct view){draft->made->data, draft->made->size}, &draft->bundle,
                              error);
    draft->bundle.is_cacheable = false;
    if (!status)
        status = plan_create(&draft->bundle, GPURTC_DESC(gpurtc_program_desc, .math = 0),
                             &original->target, NULL, &draft->plan, error);
    draft->is_planned = !status;
    return status;
}

static void log_failure(const struct ptx_kernel *kernel, const gpurtc_error *error)
{
    log_info("no variant of %s from one recipe: %s", kernel->entry.item->name,
             gpurtc_error_message(error));
}

static void take_code(const struct ptx_kernel *kernel, const struct build_job *job,
                      struct candidate *candidate)
{
    const struct view *code = &job->binary.code;
    const void *copy = job->error ? NULL : arena_copy(kernel->arena, code->data, code->size);
    if (copy) {
        candidate->code = (struct view){copy, code->size};
        candidate->compiler = arena_text(kernel->arena, job->binary.compiler);
    } else if (job->error) {
        log_failure(kernel, job->error);
    }
}

struct patience {
    double deadline;
    atomic_bool is_over;
};

/* The candidates are alike, so those that wait behind one that was stopped would be stopped too. */
static void note_end(void *user, struct build_job *job)
{
    struct patience *patience = user;
    if (job->error && clock_milliseconds() >= patience->deadline)
        patience->is_over = true;
}

void sources_build(const struct original *original, const struct ptx_kernel *kernel,
                   const gpurtc_device *device, long timeout, struct candidate *candidates,
                   size_t count)
{
    struct draft *drafts = arena_array(kernel->arena, count, sizeof *drafts);
    struct build_job *jobs = arena_array(kernel->arena, count, sizeof *jobs);
    if (!drafts || !jobs)
        return;
    size_t planned = 0;
    for (struct draft *draft = drafts; draft < drafts + count; draft++) {
        gpurtc_error *error = NULL;
        draft->candidate = &candidates[draft - drafts];
        if (plan_draft(original, kernel, draft, &error))
            log_failure(kernel, error);
        else
            jobs[planned++] =
                (struct build_job){draft->plan.requests, &draft->bundle, .error = NULL};
        gpurtc_error_destroy(error);
    }
    struct patience patience = {clock_milliseconds() + 1e3 * (double)timeout, false};
    struct build build = {jobs[0].bundle,     .driver_version = device->driver_version,
                          .is_forced = true,  .keeps_going = true,
                          .timeout = timeout, .on_done = note_end,
                          .user = &patience,  .is_abandoned = &patience.is_over};
    build_run(&build, jobs, planned, NULL);
    struct build_job *job = jobs;
    for (struct draft *draft = drafts; draft < drafts + count; draft++) {
        if (draft->is_planned) {
            take_code(kernel, job, draft->candidate);
            build_job_free(job++);
            plan_free(&draft->plan);
        }
        bundle_free(&draft->bundle);
        gpurtc_bundle_destroy(draft->made);
    }
}
