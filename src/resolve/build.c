/* One thread drives all of a build's compiles, so leases need no thread to keep them alive. */
#include "resolve/build.h"

#include "base/held.h"
#include "base/interrupt.h"
#include "base/log.h"
#include "base/settings.h"
#include "resolve/explain.h"
#include "resolve/lookup.h"
#include "resolve/record.h"
#include "store/manage.h"

#include <stdlib.h>

/* How soon to look again at keys that others hold. It doubles while nothing changes. */
enum {
    FIRST_PAUSE_MILLISECONDS = 5,
    LONGEST_PAUSE_MILLISECONDS = 80,
    LABEL_SIZE = 160
};

/* How often one job starts afresh because the toolkit has been replaced. */
enum {
    MOST_RESTARTS = 3
};

/* To list a folder's entries and read one, or to start the server's worker. */
enum {
    DESCRIPTORS_TO_LOOK = 3
};

struct task {
    const struct toolchain *toolchain;
    struct lease *lease;
    bool is_done;
    bool was_held; /* by another thread or process */
    unsigned restarts;
};

/* A search for a compiler that finds none is slow, so its outcome is kept too. */
struct choice {
    const struct request *request;
    const struct toolchain *toolchain;
    gpurtc_error *error;
};

struct run {
    const struct build *build;
    struct store *store;
    bool uses_store;
    struct build_job *jobs;
    struct task *tasks;
    struct compilation **running; /* NULL where a job has none */
    struct digest_memo memo;
    struct choice last_choice;
    size_t count;
    size_t open;
    const struct build_job *failed; /* the first */
    size_t busy;                    /* compiles that are running */
    bool is_interrupted;
};

static void report(const struct build_job *job)
{
    if (*job->binary.warning)
        log_warning(NULL, "%s", job->binary.warning);
    if (!log_enabled(GPURTC_LOG_INFO))
        return;
    char label[LABEL_SIZE];
    char key[KEY_TEXT_SIZE];
    request_describe(job->request, label, sizeof label);
    key_text(&job->key, key);
    if (job->was_compiled)
        log_info("compiled %s for %s with %s in %u ms (%.12s)", label, job->binary.target.name,
                 job->binary.compiler, job->binary.compile_milliseconds, key);
    else
        log_info("cache hit: %s for %s (%.12s)", label, job->binary.target.name, key);
    if (*job->binary.log)
        log_info("%s said of %s:\n%s", job->binary.compiler, label, job->binary.log);
}

static void finish(struct run *run, size_t index)
{
    struct build_job *job = &run->jobs[index];
    struct task *task = &run->tasks[index];
    lease_release(task->lease);
    task->lease = NULL;
    task->is_done = true;
    run->open--;
    store_count_request(run->store, !job->error && !job->was_compiled);
    if (!job->error)
        report(job);
    else if (!run->failed)
        run->failed = job;
    if (run->build->on_done)
        run->build->on_done(run->build->user, job);
}

/* A node that is meant to live on what others built lacks an entry, rather than a compiler. */
static void blame_tiers(const struct run *run, struct build_job *job)
{
    const struct store_options *options = store_options_of(run->store);
    if (gpurtc_error_status(job->error) != GPURTC_ERROR_NO_COMPILER || !run->uses_store ||
        run->build->ignores_found || !(options->remote || options->tiers))
        return;
    char label[LABEL_SIZE];
    error_context(&job->error, "%s for %s was not found in the cache or %s, and cannot be compiled",
                  request_describe(job->request, label, sizeof label), job->request->target.name,
                  options->remote ? options->remote : options->tiers);
}

/* The job has an error because nothing could compile it. Code that exists may still serve. */
static void finish_without_compiler(struct run *run, size_t index)
{
    struct build_job *job = &run->jobs[index];
    gpurtc_error *problem = job->error;
    job->error = NULL;
    if (run->uses_store && !run->build->ignores_found &&
        lookup_substitute(run->build, run->store, job)) {
        log_info("using code that %s built for %s: %s", job->binary.compiler,
                 job->binary.target.name, gpurtc_error_cause(problem));
        gpurtc_error_destroy(problem);
    } else {
        job->error = problem;
    }
    /* With too few descriptors to read it by, an entry that is there looks absent. */
    bool is_blind = job->error && descriptors_check(DESCRIPTORS_TO_LOOK, NULL);
    if (is_blind) {
        descriptors_blame(DESCRIPTORS_TO_LOOK, GPURTC_ERROR_IO, &job->error);
    } else if (job->error && settings_get()->no_compile && !run->build->only_looks) {
        struct bytes why = {0};
        explain_miss(build_bundle_of(run->build, job), job->request, NULL,
                     run->build->driver_version, &why);
        error_remedy(&job->error, "%s; warm the cache for this request, or unset the variable",
                     bytes_text(&why));
        bytes_free(&why);
    } else if (job->error) {
        blame_tiers(run, job);
    }
    finish(run, index);
}

static void forbid(struct build_job *job)
{
    char label[LABEL_SIZE];
    gpurtc_error_destroy(job->error);
    error_set(&job->error, GPURTC_ERROR_NO_COMPILER,
              "%s is not cached for %s, and GPURTC_NO_COMPILE is set",
              request_describe(job->request, label, sizeof label), job->request->target.name);
}

static void select_toolchain(struct run *run, size_t index)
{
    struct build_job *job = &run->jobs[index];
    struct task *task = &run->tasks[index];
    struct choice *last = &run->last_choice;
    if (!last->request || !target_equal(&last->request->target, &job->request->target) ||
        last->request->choice.mode != job->request->choice.mode ||
        last->request->form != job->request->form) {
        gpurtc_error_destroy(last->error);
        *last = (struct choice){.request = job->request};
        compiler_for_request(job->request, run->build->driver_version, &last->toolchain,
                             &last->error);
    }
    if (last->error) {
        error_copy(&job->error, last->error);
        return;
    }
    task->toolchain = last->toolchain;
    job->key.toolchain = task->toolchain->digest;
}

static bool is_stored(struct run *run, struct build_job *job)
{
    return run->uses_store && !run->build->ignores_found &&
           (lookup_local(run->build, run->store, job) ||
            lookup_remote(run->build, run->store, job));
}

/* Finishes the job if that takes no compile. */
static void look_up(struct run *run, size_t index)
{
    const struct build *build = run->build;
    struct build_job *job = &run->jobs[index];
    if (!request_digest_in_series(job->request, &run->memo, &job->key.request)) {
        error_set(&job->error, GPURTC_ERROR_MEMORY, "out of host memory");
        finish(run, index);
        return;
    }
    if (build->device && !build->only_looks)
        record_request(build_bundle_of(build, job), job->request);
    bool may_find = run->uses_store && !build->ignores_found;
    if (may_find && build->device && lookup_precompiled(build, job)) {
        finish(run, index);
        return;
    }
    select_toolchain(run, index);
    if (!job->error &&
        (is_stored(run, job) || (may_find && lookup_same_processor(build, run->store, job)))) {
        finish(run, index);
        return;
    }
    if (settings_get()->no_compile)
        forbid(job);
    if (job->error) {
        finish_without_compiler(run, index);
    } else if (build->only_looks) {
        error_set(&job->error, GPURTC_ERROR_NOT_FOUND, "it is not cached");
        finish(run, index);
    }
}

static void log_miss(const struct run *run, size_t index)
{
    if (!log_enabled(GPURTC_LOG_DEBUG) || !run->uses_store)
        return;
    const struct request *request = run->jobs[index].request;
    char label[LABEL_SIZE];
    struct bytes why = {0};
    explain_miss(build_bundle_of(run->build, &run->jobs[index]), request,
                 run->tasks[index].toolchain, run->build->driver_version, &why);
    log_debug("cache miss: %s: %s", request_describe(request, label, sizeof label),
              bytes_text(&why));
    bytes_free(&why);
}

/* True if it is for us to compile the job now. */
static bool claim(struct run *run, size_t index)
{
    struct build_job *job = &run->jobs[index];
    struct task *task = &run->tasks[index];
    if (!run->uses_store || run->build->ignores_found)
        return true;
    bool is_found = task->was_held && is_stored(run, job);
    if (!is_found) {
        task->was_held = !store_lease(run->store, &job->key, &task->lease);
        /* The last holder may have stored it just before we took the lease. */
        is_found = !task->was_held && is_stored(run, job);
    }
    if (is_found)
        finish(run, index);
    return !is_found && !task->was_held;
}

static void start(struct run *run, size_t index)
{
    struct build_job *job = &run->jobs[index];
    struct task *task = &run->tasks[index];
    struct compile_order order = {.toolchain = task->toolchain,
                                  .request = job->request,
                                  .bundle = build_bundle_of(run->build, job),
                                  .is_for_device = run->build->device && !run->build->is_forced,
                                  .timeout = run->build->timeout};
    if (compilation_start(&order, &run->running[index], &job->error)) {
        run->running[index] = NULL;
        finish_without_compiler(run, index);
    } else if (run->running[index]) {
        run->busy++;
        log_miss(run, index);
    } else {
        /* Let another process have it in the meantime. */
        lease_release(task->lease);
        task->lease = NULL;
    }
}

static bool should_stop(const struct run *run)
{
    const struct build *build = run->build;
    bool is_abandoned = run->is_interrupted || (build->is_abandoned && *build->is_abandoned);
    return is_abandoned || (run->failed && !build->keeps_going);
}

static void start_all_possible(struct run *run)
{
    bool has_room = true;
    for (size_t i = 0; i < run->count && !should_stop(run); i++) {
        if (run->tasks[i].is_done || run->running[i])
            continue;
        /* A lease that is taken only to be given back makes others pass over the key. */
        has_room = has_room && compilation_has_room();
        if (has_room && claim(run, i))
            start(run, i);
        else if (!has_room && run->busy)
            return;
        /* Other processes have all the workers, and may be compiling these very units. */
        else if (!has_room && is_stored(run, &run->jobs[i]))
            finish(run, i);
    }
}

/* Another build than the chosen one has done the job, so choose again. True if that gives another
 * answer, which is then checked against the driver and may have its code in the cache already. */
static bool is_toolkit_replaced(struct run *run, size_t index)
{
    const struct build_job *job = &run->jobs[index];
    const struct toolchain *now;
    compiler_forget();
    run->last_choice.request = NULL;
    if (run->tasks[index].restarts++ >= MOST_RESTARTS)
        return false;
    return compiler_for_request(job->request, run->build->driver_version, &now, NULL) ||
           !digest_equal(&now->digest, &job->key.toolchain);
}

static void restart_waiting(struct run *run)
{
    for (size_t i = 0; i < run->count && !should_stop(run); i++) {
        struct task *task = &run->tasks[i];
        if (task->is_done || run->running[i])
            continue;
        lease_release(task->lease);
        *task = (struct task){.restarts = task->restarts};
        build_job_free(&run->jobs[i]);
        look_up(run, i);
    }
}

/* Code is only ever stored under the key of the build that made it. */
static void keep(const struct run *run, size_t index, const struct digest *compiler)
{
    struct build_job *job = &run->jobs[index];
    if (!digest_equal(compiler, &job->key.toolchain))
        log_warning("another build",
                    "the %s that compiles is another build than the installed one, so later loads "
                    "compile again; restart the job if the toolkit was replaced",
                    job->binary.compiler);
    if (digest_equal(compiler, &(struct digest){{0}}))
        return;
    job->key.toolchain = *compiler;
    store_put(run->store, &job->key, job->encoded);
}

static void collect(struct run *run, size_t index)
{
    struct build_job *job = &run->jobs[index];
    struct stored made = {.key = job->key};
    struct digest compiler;
    gpurtc_status status =
        compilation_finish(run->running[index], &made.storage, &compiler, &job->error);
    run->running[index] = NULL;
    run->busy--;
    if (!digest_equal(&compiler, &job->key.toolchain) && is_toolkit_replaced(run, index)) {
        log_info("the compiler has been replaced; choosing one again");
        bytes_free(&made.storage);
        restart_waiting(run);
        return;
    }
    made.value = bytes_view(&made.storage);
    if (status)
        bytes_free(&made.storage);
    else
        status = lookup_adopt(job, &made, &job->error);
    job->was_compiled = !status;
    if (!status && run->uses_store)
        keep(run, index, &compiler);
    if (status && status != GPURTC_ERROR_COMPILE)
        finish_without_compiler(run, index);
    else
        finish(run, index);
}

static void compile_missing(struct run *run)
{
    int pause = FIRST_PAUSE_MILLISECONDS;
    run->is_interrupted = run->open && interrupt_is_wanted();
    for (start_all_possible(run); run->open && !should_stop(run); start_all_possible(run)) {
        size_t index = compilation_wait(run->running, run->count, pause);
        if (index < run->count) {
            collect(run, index);
            pause = FIRST_PAUSE_MILLISECONDS;
        } else if (pause < LONGEST_PAUSE_MILLISECONDS) {
            pause *= 2;
        }
        for (size_t i = 0; i < run->count; i++)
            lease_beat(run->tasks[i].lease);
        run->is_interrupted = run->open && interrupt_is_wanted();
    }
}

static void cancel_rest(struct run *run)
{
    for (size_t i = 0; i < run->count; i++) {
        if (run->tasks[i].is_done)
            continue;
        if (run->running[i])
            compilation_cancel(run->running[i]);
        lease_release(run->tasks[i].lease);
        if (run->failed)
            error_copy(&run->jobs[i].error, run->failed->error);
        else
            error_set(&run->jobs[i].error, GPURTC_ERROR_COMPILE, "the compile was abandoned");
    }
    for (size_t i = 0; i < run->count && !run->failed; i++)
        if (run->jobs[i].error)
            run->failed = &run->jobs[i];
}

gpurtc_status build_run(const struct build *build, struct build_job *jobs, size_t count,
                        gpurtc_error **error)
{
    if (!count)
        return GPURTC_OK;
    struct run run = {.build = build,
                      .store = store_shared(),
                      .uses_store = build->bundle->is_cacheable,
                      .jobs = jobs,
                      .tasks = calloc(count, sizeof *run.tasks),
                      .running = calloc(count, sizeof *run.running),
                      .count = count,
                      .open = count};
    if (run.tasks && run.running) {
        for (size_t i = 0; i < count && !should_stop(&run); i++)
            look_up(&run, i);
        compile_missing(&run);
        cancel_rest(&run);
    } else {
        for (size_t i = 0; i < count; i++)
            error_set(&jobs[i].error, GPURTC_ERROR_MEMORY, "out of host memory");
        run.failed = jobs;
    }
    gpurtc_error_destroy(run.last_choice.error);
    free(run.tasks);
    free(run.running);
    return run.failed ? error_copy(error, run.failed->error) : GPURTC_OK;
}
