/* One order, from handing it to a worker to its reply. */
#include "pool/pool.h"

#include "base/clock.h"
#include "base/fork.h"
#include "base/log.h"
#include "base/plain.h"
#include "base/settings.h"
#include "compiler/perform.h"
#include "process/locate.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    DESCRIPTION_SIZE = 256,
    RETRY_MILLISECONDS = 20,
    POLLED_LIMIT = 512,
    FRESH_WORKER_TRIES = 2,
    DESCRIPTORS_TO_COMPILE = 6,
    LONGEST_GAP_MILLISECONDS = 1000,
    GREETING_MILLISECONDS = 10000
};

enum stage {
    STAGE_SENT,
    STAGE_REPLIED,
    STAGE_FAILED,
    STAGE_NO_WORKER /* it is to be done in this process */
};

struct compilation {
    struct order order;
    const struct bundle *bundle;
    uint64_t work; /* the same for compiles that can share a precompiled header */
    struct worker *worker;
    bool is_worker_fresh;
    int fresh_losses;
    long own_timeout; /* or 0 */
    double deadline;
    double last_look;
    enum stage stage;
    struct reply reply;     /* REPLIED; it points into the worker's last message */
    struct digest compiler; /* as the reply has it; the order's until then */
    gpurtc_error *error;    /* FAILED, NO_WORKER */
};

/* The seal at its start has the checksum of the rest. */
static uint64_t bundle_mark(const struct bundle *bundle)
{
    size_t size = bundle->bytes.size < SEAL_HEADER_SIZE ? bundle->bytes.size : SEAL_HEADER_SIZE;
    return checksum_of((struct view){bundle->bytes.data, size}) ^
           checksum_of((struct view){&bundle->digest, sizeof bundle->digest});
}

static uint64_t work_mark(const struct bundle *bundle, const struct request *request)
{
    struct bytes inputs = {0};
    put_u64(&inputs, bundle_mark(bundle));
    put_text(&inputs, request->target.name);
    put_strings(&inputs, &request->options);
    uint64_t mark = checksum_of(bytes_view(&inputs));
    bytes_free(&inputs);
    return mark;
}

static void fail(struct compilation *compilation, enum stage stage)
{
    compilation->stage = stage;
    worker_stop(compilation->worker);
}

static long timeout_of(const struct compilation *compilation)
{
    return compilation->own_timeout ? compilation->own_timeout : settings_get()->compile_timeout;
}

static void send_order(struct compilation *compilation)
{
    struct worker *worker = compilation->worker;
    long timeout = timeout_of(compilation);
    compilation->last_look = clock_milliseconds();
    compilation->deadline = timeout ? compilation->last_look + 1e3 * (double)timeout : INFINITY;
    compilation->is_worker_fresh = !worker->process;
    compilation->stage = STAGE_SENT;
    if (!worker->process && worker_start(worker, &compilation->error)) {
        compilation->stage = STAGE_NO_WORKER;
        return;
    }
    if (compilation->bundle && worker->bundle != bundle_mark(compilation->bundle)) {
        worker->bundle = bundle_mark(compilation->bundle);
        process_send(worker->process, MESSAGE_BUNDLE, compilation->bundle->bytes);
    }
    struct bytes message = {0};
    compilation->order.scratch = worker->scratch;
    order_put(&message, &compilation->order);
    if (message.failed) {
        error_set(&compilation->error, GPURTC_ERROR_MEMORY, "out of host memory");
        fail(compilation, STAGE_FAILED);
    } else {
        process_send(worker->process, MESSAGE_ORDER, bytes_view(&message));
    }
    bytes_free(&message);
}

static gpurtc_status start(const struct order *order, const struct bundle *bundle, long timeout,
                           struct compilation **compilation, gpurtc_error **error)
{
    *compilation = NULL;
    uint64_t work = bundle ? work_mark(bundle, &order->request) : 0;
    struct worker *worker;
    gpurtc_status status = pool_take(&order->toolchain, work, &worker, error);
    if (status || !worker)
        return status;
    struct compilation *made = malloc(sizeof *made);
    if (!made) {
        pool_return(worker);
        return FAIL_MEMORY(error);
    }
    *made = (struct compilation){.order = *order, .bundle = bundle, .work = work, .worker = worker};
    made->own_timeout = timeout;
    made->compiler = order->toolchain.digest;
    send_order(made);
    *compilation = made;
    return GPURTC_OK;
}

gpurtc_status compilation_start(const struct compile_order *order, struct compilation **compilation,
                                gpurtc_error **error)
{
    struct order whole = {.kind = order->is_for_device ? ORDER_COMPILE_FOR_DEVICE : ORDER_COMPILE,
                          .toolchain = *order->toolchain,
                          .request = *order->request};
    return start(&whole, order->bundle, order->timeout, compilation, error);
}

static void take_message(struct compilation *compilation, const struct message *message)
{
    if (message->kind == MESSAGE_REPLY && reply_get(message->payload, &compilation->reply)) {
        compilation->stage = STAGE_REPLIED;
        if (compilation->reply.has_kept_work)
            compilation->worker->kept_work = compilation->work;
    } else {
        error_set(&compilation->error, GPURTC_ERROR_COMPILE, "the worker's answer is malformed");
        fail(compilation, STAGE_FAILED);
    }
}

static void take_loss(struct compilation *compilation, enum process_event event)
{
    /* A used worker may have exited as idle just then, or crashed on what earlier compiles left in
     * it. Any may have been hit by a signal that a batch system sent to the whole job. */
    compilation->fresh_losses += compilation->is_worker_fresh;
    if (compilation->fresh_losses < FRESH_WORKER_TRIES) {
        worker_stop(compilation->worker);
        send_order(compilation);
        return;
    }
    process_explain(compilation->worker->process, GPURTC_ERROR_COMPILE, &compilation->error);
    if (event == PROCESS_GONE)
        error_context(&compilation->error, "%s crashed", compilation->order.toolchain.name);
    fail(compilation, event == PROCESS_GONE ? STAGE_FAILED : STAGE_NO_WORKER);
}

/* A long gap between two looks is taken for a suspension of the job, and does not count. */
static bool has_time_left(struct compilation *compilation)
{
    double now = clock_milliseconds();
    double gap = now - compilation->last_look;
    if (gap > LONGEST_GAP_MILLISECONDS)
        compilation->deadline += gap - LONGEST_GAP_MILLISECONDS;
    compilation->last_look = now;
    return now < compilation->deadline;
}

/* Does what can be done without waiting. True once it has ended. */
static bool advance(struct compilation *compilation)
{
    while (compilation->stage == STAGE_SENT) {
        struct message message;
        enum process_event event = process_receive(compilation->worker->process, 0, &message);
        if (event == PROCESS_MESSAGE) {
            take_message(compilation, &message);
        } else if (event != PROCESS_WAITING) {
            take_loss(compilation, event);
        } else if (has_time_left(compilation)) {
            return false;
        } else {
            error_set(&compilation->error, GPURTC_ERROR_COMPILE, "%s was stopped after %ld s",
                      compilation->order.toolchain.name, timeout_of(compilation));
            if (!compilation->own_timeout)
                error_remedy(&compilation->error,
                             "raise GPURTC_COMPILE_TIMEOUT if it needs longer");
            fail(compilation, STAGE_FAILED);
        }
    }
    return true;
}

size_t compilation_wait(struct compilation *const *compilations, size_t count, int milliseconds)
{
    double end = clock_milliseconds() + milliseconds;
    for (;;) {
        struct pollfd polled[POLLED_LIMIT];
        nfds_t polled_count = 0;
        double until = end;
        for (size_t i = 0; i < count; i++) {
            if (!compilations[i])
                continue;
            if (advance(compilations[i]))
                return i;
            if (polled_count < POLLED_LIMIT)
                polled[polled_count++] = process_pollfd(compilations[i]->worker->process);
            if (compilations[i]->deadline < until)
                until = compilations[i]->deadline;
        }
        double now = clock_milliseconds();
        if (now >= end)
            return count;
        poll(polled, polled_count, until > now ? (int)(until - now) + 1 : 0);
    }
}

static gpurtc_status take_reply(struct compilation *compilation, const struct reply *reply,
                                struct bytes *out, gpurtc_error **error)
{
    compilation->compiler = reply->compiler;
    if (*reply->notice)
        log_warning(NULL, "%s", reply->notice);
    if (!reply->status) {
        bytes_append(out, reply->result.data, reply->result.size);
        return out->failed ? FAIL_MEMORY(error) : GPURTC_OK;
    }
    error_set(error, reply->status, "%s", reply->cause);
    if (*reply->remedy)
        error_remedy(error, "%s", reply->remedy);
    error_log(error, reply->log);
    return reply->status;
}

static gpurtc_status perform_here(struct compilation *compilation, struct bytes *out,
                                  gpurtc_error **error)
{
    if (perform_needs_worker(&compilation->order.toolchain))
        return FAIL(error, GPURTC_ERROR_NO_COMPILER, "%s runs only in a worker process: %s",
                    compilation->order.toolchain.name, gpurtc_error_message(compilation->error));
    if (global_lock_was_broken(LOCK_COMPILER))
        return FAIL(error, GPURTC_ERROR_NO_COMPILER,
                    "this process was forked while %s was running in it, and has no worker: %s",
                    compilation->order.toolchain.name, gpurtc_error_message(compilation->error));
    /* A compiler that cannot open its own files says anything but that. */
    if (descriptors_check(DESCRIPTORS_TO_COMPILE, error))
        return GPURTC_ERROR_IO;
    log_warning("no worker", "compiling in this process, one unit at a time: %s",
                gpurtc_error_message(compilation->error));
    struct bundle_files *files = NULL;
    struct bytes encoded = {0};
    struct reply reply;
    compilation->order.scratch = NULL;
    global_lock(LOCK_COMPILER);
    locale_t hosts = uselocale(plain_locale());
    perform(&compilation->order, compilation->bundle, &files, &encoded);
    uselocale(hosts);
    global_unlock(LOCK_COMPILER);
    gpurtc_status status = reply_get(bytes_view(&encoded), &reply)
                               ? take_reply(compilation, &reply, out, error)
                               : FAIL_MEMORY(error);
    if (files)
        bundle_files_free(files);
    bytes_free(&encoded);
    return status;
}

gpurtc_status compilation_finish(struct compilation *compilation, struct bytes *out,
                                 struct digest *compiler, gpurtc_error **error)
{
    gpurtc_status status;
    if (compilation->stage == STAGE_REPLIED)
        status = take_reply(compilation, &compilation->reply, out, error);
    else if (compilation->stage == STAGE_NO_WORKER)
        status = perform_here(compilation, out, error);
    else
        status = error_copy(error, compilation->error);
    const struct request *request = &compilation->order.request;
    char what[DESCRIPTION_SIZE];
    /* An error about the target begins "cannot compile for" already, and no kernel is to blame. */
    if (status && status != GPURTC_ERROR_TARGET && compilation->bundle)
        error_context(error, "cannot compile %s for %s",
                      request_describe(request, what, sizeof what), request->target.name);
    if (compiler)
        *compiler = compilation->compiler;
    /* The pool knows a worker by the order's digest, so one that has another build must go. */
    if (!digest_equal(&compilation->compiler, &compilation->order.toolchain.digest))
        worker_stop(compilation->worker);
    compilation_cancel(compilation);
    return status;
}

void compilation_cancel(struct compilation *compilation)
{
    if (!compilation)
        return;
    if (compilation->stage != STAGE_REPLIED)
        worker_stop(compilation->worker);
    pool_return(compilation->worker);
    gpurtc_error_destroy(compilation->error);
    free(compilation);
}

static gpurtc_status ask(const struct order *order, struct bytes *out, gpurtc_error **error)
{
    struct compilation *compilation = NULL;
    do {
        gpurtc_status status = compilation ? GPURTC_OK : start(order, NULL, 0, &compilation, error);
        if (status)
            return status;
    } while (compilation_wait(&compilation, 1, RETRY_MILLISECONDS) != 0 || !compilation);
    return compilation_finish(compilation, out, NULL, error);
}

gpurtc_status compiler_expand_targets(gpurtc_backend backend, struct target_list *list,
                                      gpurtc_error **error)
{
    if (!list->all && !list->all_major)
        return GPURTC_OK;
    const struct toolchain *toolchain;
    struct bytes targets = {0};
    gpurtc_status status =
        compiler_select(&(struct target){.backend = backend}, 0, &toolchain, error);
    if (!status)
        status = ask(&(struct order){.kind = list->all ? ORDER_LIST_ALL : ORDER_LIST_MAJOR,
                                     .toolchain = *toolchain},
                     &targets, error);
    for (struct reader in = reader_of(bytes_view(&targets)); !status && in.left;) {
        struct target target = target_get(&in);
        if (in.failed || !target_list_add(list, &target))
            status = FAIL(error, GPURTC_ERROR_LIMIT, "a list can have at most %d targets",
                          TARGET_LIST_LIMIT);
    }
    if (!status)
        list->all = list->all_major = false;
    bytes_free(&targets);
    return status;
}

gpurtc_status compiler_check_worker(const char **path, gpurtc_error **error)
{
    static char found[PATH_MAX];
    *path = found;
    struct process *process = NULL;
    gpurtc_status status = process_locate(found, error);
    if (!status)
        status = process_start("--compile", &process, error);
    if (status)
        return status;
    struct message message;
    process_send(process, MESSAGE_PING, (struct view){0});
    if (process_receive(process, clock_milliseconds() + GREETING_MILLISECONDS, &message) !=
        PROCESS_MESSAGE)
        status = process_explain(process, GPURTC_ERROR_IO, error);
    process_stop(process, 0);
    return status;
}
