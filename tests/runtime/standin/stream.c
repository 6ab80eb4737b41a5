/* The stand-in driver's streams, events, captures and graphs. Work is done as it is queued. */
#include "internal.h"

#include "base/clock.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct graph {
    struct object object;
    _Atomic int references; /* the executables made from it share it */
    struct work *first, **end;
    bool heeds_priorities;
};

struct stream {
    struct object object;
    bool is_blocking;
    struct graph *capture;
    unsigned capture_mode;
    _Atomic bool is_spoilt;
    struct stream *next_capturing;
};

struct event {
    struct object object;
    _Atomic double milliseconds; /* 0 until it is recorded */
};

static pthread_mutex_t capture_lock = PTHREAD_MUTEX_INITIALIZER;
static struct stream *capturing;
static _Thread_local unsigned thread_mode = DRIVER_CAPTURE_GLOBAL;

static bool is_strict(const struct stream *stream)
{
    return stream->capture_mode != DRIVER_CAPTURE_RELAXED && thread_mode != DRIVER_CAPTURE_RELAXED;
}

static bool is_of_this_context(const struct stream *stream)
{
    return stream->object.context == current_context();
}

static bool follows_default_stream(const struct stream *stream)
{
    return stream->is_blocking && is_of_this_context(stream);
}

/* Spoils the captures that `conflicts` picks, and returns `result` if there were any. */
static driver_result spoil(bool (*conflicts)(const struct stream *), driver_result result)
{
    bool any = false;
    pthread_mutex_lock(&capture_lock);
    for (struct stream *stream = capturing; stream; stream = stream->next_capturing) {
        if (conflicts(stream)) {
            stream->is_spoilt = true;
            any = true;
        }
    }
    pthread_mutex_unlock(&capture_lock);
    return any ? result : 0;
}

driver_result begin_unsafe(const char *call, const void *handle)
{
    driver_result result = begin_with(call, handle);
    return result ? result : spoil(is_strict, DRIVER_CAPTURE_UNSUPPORTED);
}

static driver_result begin_on_stream(const char *call, const struct stream *stream)
{
    driver_result result = begin_with(call, stream);
    if (result)
        return result;
    if (!stream)
        return spoil(follows_default_stream, DRIVER_CAPTURE_IMPLICIT);
    return stream->is_spoilt ? DRIVER_CAPTURE_INVALIDATED : 0;
}

static void perform(const struct work *work)
{
    if (work->launch) {
        standin()->launches++;
        if (standin()->run)
            standin()->run(work->launch);
    } else if (work->from) {
        memcpy(work->to, work->from, work->size);
    } else {
        memset(work->to, work->byte, work->size);
    }
}

static void *duplicate(const void *original, size_t size)
{
    return memcpy(object_create(size), original, size);
}

driver_result submit(const char *call, driver_stream handle, const struct work *work)
{
    struct stream *stream = handle;
    driver_result result = begin_on_stream(call, stream);
    if (result)
        return result;
    if (!stream || !stream->capture) {
        perform(work);
        return 0;
    }
    struct work *kept = *stream->capture->end = duplicate(work, sizeof *work);
    if (work->launch)
        kept->launch = duplicate(work->launch, sizeof *work->launch);
    stream->capture->end = &kept->next;
    return 0;
}

driver_result cuCtxSynchronize(void)
{
    driver_result result = begin_with(__func__, NULL);
    return result ? result : spoil(is_of_this_context, DRIVER_CAPTURE_UNSUPPORTED);
}

driver_result cuStreamCreate(driver_stream *handle, unsigned flags)
{
    driver_result result = begin_with(__func__, NULL);
    if (result)
        return result;
    struct stream *stream = *handle = object_create(sizeof *stream);
    stream->is_blocking = !(flags & DRIVER_STREAM_NON_BLOCKING);
    return 0;
}

static driver_result destroy(const char *call, void *handle)
{
    driver_result result = begin_with(call, handle);
    if (!result)
        object_destroy(handle);
    return result;
}

driver_result cuStreamDestroy_v2(driver_stream stream)
{
    return destroy(__func__, stream);
}

driver_result cuStreamSynchronize(driver_stream handle)
{
    struct stream *stream = handle;
    driver_result result = begin_on_stream(__func__, stream);
    if (result || !stream || !stream->capture)
        return result ? result : spoil(is_strict, DRIVER_CAPTURE_UNSUPPORTED);
    stream->is_spoilt = true;
    return DRIVER_CAPTURE_UNSUPPORTED;
}

driver_result cuStreamIsCapturing(driver_stream handle, unsigned *status)
{
    const struct stream *stream = handle;
    *status = stream && stream->capture;
    return begin_with(__func__, stream);
}

driver_result cuStreamWaitEvent(driver_stream stream, driver_event event, unsigned flags)
{
    return event && !flags ? begin_on_stream(__func__, stream) : DRIVER_INVALID_VALUE;
}

driver_result cuEventCreate(driver_event *event, unsigned flags)
{
    (void)flags;
    driver_result result = begin_with(__func__, NULL);
    if (!result)
        *event = object_create(sizeof(struct event));
    return result;
}

driver_result cuEventDestroy_v2(driver_event event)
{
    return destroy(__func__, event);
}

driver_result cuEventRecord(driver_event handle, driver_stream stream)
{
    struct event *event = handle;
    driver_result result = begin_on_stream(__func__, stream);
    if (result || event->object.context != current_context())
        return result ? result : DRIVER_INVALID_HANDLE;
    event->milliseconds =
        standin()->milliseconds ? standin()->milliseconds() : clock_milliseconds();
    return 0;
}

driver_result cuEventSynchronize(driver_event event)
{
    return begin_unsafe(__func__, event);
}

driver_result cuEventQuery(driver_event event)
{
    return begin_unsafe(__func__, event);
}

driver_result cuEventElapsedTime(float *milliseconds, driver_event first, driver_event last)
{
    const struct event *start = first, *end = last;
    if (start->milliseconds == 0 || end->milliseconds == 0)
        return DRIVER_INVALID_HANDLE;
    *milliseconds = (float)(end->milliseconds - start->milliseconds);
    return begin_with(__func__, end);
}

driver_result cuThreadExchangeStreamCaptureMode(unsigned *mode)
{
    unsigned previous = thread_mode;
    thread_mode = *mode;
    *mode = previous;
    return begin(__func__);
}

driver_result cuStreamBeginCapture_v2(driver_stream handle, unsigned mode)
{
    struct stream *stream = handle;
    driver_result result = stream ? begin_with(__func__, stream) : DRIVER_CAPTURE_UNSUPPORTED;
    if (result || stream->capture)
        return result ? result : DRIVER_ILLEGAL_STATE;
    stream->capture = object_create(sizeof *stream->capture);
    stream->capture->references = 1;
    stream->capture->end = &stream->capture->first;
    stream->capture_mode = mode;
    pthread_mutex_lock(&capture_lock);
    stream->next_capturing = capturing;
    capturing = stream;
    pthread_mutex_unlock(&capture_lock);
    return 0;
}

static driver_result release_graph(const char *call, struct graph *graph)
{
    crash_if_stale(graph);
    if (--graph->references)
        return begin(call);
    for (struct work *work = graph->first, *next; work; work = next) {
        next = work->next;
        if (work->launch)
            object_destroy(work->launch);
        object_destroy(work);
    }
    object_destroy(graph);
    return begin(call);
}

driver_result cuStreamEndCapture(driver_stream handle, driver_graph *graph)
{
    struct stream *stream = handle;
    driver_result result = begin_with(__func__, stream);
    if (result || !stream->capture)
        return result ? result : DRIVER_ILLEGAL_STATE;
    pthread_mutex_lock(&capture_lock);
    struct stream **link = &capturing;
    while (*link != stream)
        link = &(*link)->next_capturing;
    *link = stream->next_capturing;
    pthread_mutex_unlock(&capture_lock);

    bool is_spoilt = stream->is_spoilt;
    *graph = is_spoilt ? NULL : stream->capture;
    if (is_spoilt)
        release_graph(__func__, stream->capture);
    stream->capture = NULL;
    stream->is_spoilt = false;
    return is_spoilt ? DRIVER_CAPTURE_INVALIDATED : 0;
}

driver_result cuGraphInstantiateWithFlags(driver_executable *executable, driver_graph handle,
                                          unsigned long long flags)
{
    struct graph *graph = handle;
    driver_result result = begin_with(__func__, graph);
    if (!result) {
        graph->references++;
        graph->heeds_priorities = flags & CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY;
        for (struct work *work = graph->first; work && !graph->heeds_priorities; work = work->next)
            if (work->launch)
                work->launch->priority = 0;
        *executable = graph;
    }
    return result;
}

static bool can_become(const struct graph *graph, const struct work *old, const struct work *new)
{
    if (!old->launch || !new->launch)
        return !old->launch == !new->launch && !old->from == !new->from;
    return old->launch->is_cooperative == new->launch->is_cooperative &&
           (!graph->heeds_priorities || old->launch->priority == new->launch->priority);
}

driver_result cuGraphExecUpdate_v2(driver_executable executable, driver_graph handle,
                                   cuda_update *outcome)
{
    struct graph *graph = executable, *wanted = handle;
    driver_result result = begin_with(__func__, graph);
    const struct work *old = graph->first, *new = wanted->first;
    for (; old && new &&can_become(graph, old, new); old = old->next)
        new = new->next;
    outcome->result = old || new;
    if (result || outcome->result)
        return result ? result : CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE;
    for (struct work *to = graph->first, *from = wanted->first; to && from; to = to->next) {
        if (to->launch && from->launch) {
            int priority = to->launch->priority;
            *to->launch = *from->launch;
            to->launch->priority = priority;
        }
        *to = (struct work){to->next, from->to, from->from, from->byte, from->size, to->launch};
        from = from->next;
    }
    standin()->graph_updates++;
    return 0;
}

driver_result cuGraphDestroy(driver_graph graph)
{
    return release_graph(__func__, graph);
}

driver_result cuGraphExecDestroy(driver_executable executable)
{
    return release_graph(__func__, executable);
}

driver_result cuGraphLaunch(driver_executable executable, driver_stream stream)
{
    const struct graph *graph = executable;
    driver_result result = begin_on_stream(__func__, stream);
    if (result || graph->object.context != current_context())
        return result ? result : DRIVER_INVALID_HANDLE;
    for (const struct work *work = graph->first; work; work = work->next)
        perform(work);
    return 0;
}
