/* Graphs on OpenCL: a list of commands that is queued again on every launch. */
#include "runtime/opencl.h"

#include <stdlib.h>

struct command {
    struct function *function; /* NULL for a transfer */
    struct launch_shape shape;
    const gpurtc_argument *arguments;
    struct transfer transfer;
};

struct recording {
    struct arena arena;
    struct command *commands;
    size_t count;
};

gpurtc_status recording_begin(gpurtc_stream *stream, gpurtc_error **error)
{
    stream->recording = calloc(1, sizeof *stream->recording);
    return stream->recording ? GPURTC_OK : FAIL_MEMORY(error);
}

static gpurtc_status add(struct recording *recording, const struct command *command,
                         gpurtc_error **error)
{
    struct command *commands =
        arena_grow(&recording->arena, recording->commands, recording->count, sizeof *commands);
    if (!commands || recording->arena.failed)
        return FAIL_MEMORY(error);
    commands[recording->count++] = *command;
    recording->commands = commands;
    return GPURTC_OK;
}

gpurtc_status recording_add_transfer(struct recording *recording, const struct transfer *transfer,
                                     gpurtc_error **error)
{
    return add(recording, &(struct command){.transfer = *transfer}, error);
}

gpurtc_status recording_add_launch(struct recording *recording, struct function *function,
                                   const struct launch_shape *shape,
                                   const gpurtc_argument *arguments, size_t count,
                                   gpurtc_error **error)
{
    gpurtc_argument *copies = arena_array(&recording->arena, count, sizeof *copies);
    for (size_t i = 0; copies && i < count; i++) {
        copies[i].size = arguments[i].size;
        copies[i].value = arena_copy(&recording->arena, arguments[i].value, arguments[i].size);
    }
    const struct command command = {.function = function, .shape = *shape, .arguments = copies};
    return add(recording, &command, error);
}

gpurtc_status recording_end(gpurtc_stream *stream, void **graph, gpurtc_error **error)
{
    struct recording *recording = stream->recording;
    stream->recording = NULL;
    if (recording->arena.failed) {
        recording_free(stream->device, recording);
        return FAIL_MEMORY(error);
    }
    *graph = recording;
    return GPURTC_OK;
}

gpurtc_status recording_launch(gpurtc_device *device, void *graph, gpurtc_stream *stream,
                               gpurtc_error **error)
{
    const struct recording *recording = graph;
    cl_command_queue queue = opencl_queue_of(device, stream);
    gpurtc_status status = GPURTC_OK;
    for (size_t i = 0; !status && i < recording->count; i++) {
        const struct command *command = &recording->commands[i];
        status = command->function ? opencl_queue_launch(device, queue, command->function,
                                                         &command->shape, command->arguments, error)
                                   : opencl_queue_transfer(queue, &command->transfer, error);
    }
    return status ? status : opencl_check("clFlush", opencl.clFlush(queue), error);
}

void recording_free(gpurtc_device *device, void *graph)
{
    (void)device;
    struct recording *recording = graph;
    arena_free(&recording->arena);
    free(recording);
}
