/* Checks that the exported functions share. */
#ifndef GPURTC_API_ARGUMENTS_H
#define GPURTC_API_ARGUMENTS_H

#include "runtime/runtime.h"

#define FAIL_NULL(error, what) FAIL(error, GPURTC_ERROR_ARGUMENT, "%s: %s is NULL", __func__, what)

/* `owner` is what `device` came from: "buffer". */
static inline gpurtc_status check_stream_device(const gpurtc_stream *stream,
                                                const gpurtc_device *device, const char *owner,
                                                gpurtc_error **error)
{
    if (!stream || device_is_same(stream->device, device))
        return GPURTC_OK;
    return FAIL(error, GPURTC_ERROR_ARGUMENT,
                "the stream and the %s belong to different devices or contexts", owner);
}

#endif
