/* Other libraries' arrays: where each one is, what it holds, and which stream works on it.
 *
 * NumPy's buffers, CuPy's attributes and DLPack's C table are read here, for speed. Every other
 * kind of array goes through gpurtc/_protocols.py. */
#ifndef GPURTC_PYTHON_ARRAYS_H
#define GPURTC_PYTHON_ARRAYS_H

#include "native.h"

/* These two are in _protocols.py too. */
enum place {
    PLACE_NONE, /* not an array */
    PLACE_HOST,
    PLACE_OWN, /* a gpurtc.Array */
    PLACE_CUDA,
    PLACE_HIP,
    PLACE_ELSEWHERE
};

enum protocol {
    PROTOCOL_PYTHON,
    PROTOCOL_BUFFER,
    PROTOCOL_CUPY,
    PROTOCOL_EXCHANGE,
    PROTOCOL_OWN
};

enum {
    ANY_DEVICE = -1,
    UNKNOWN_DEVICE = -2
};

struct array {
    void *address;
    struct contents contents; /* without its sizes, unless they were asked for */
    enum place place;
    int device_index;
    const gpurtc_device *device; /* of an own array */
    bool is_contiguous;
    bool is_read_only;
    bool has_stream;
    bool
        needs_wait; /* its library cannot be told of a launch, so that must end before it returns */
    void *stream;   /* NULL is the default stream */
    PyObject *keep; /* may be NULL */
    bool has_view;
    Py_buffer view;
};

/* What one parameter was last given, which spares looking it up again. Starts as {0}. */
struct array_memory {
    PyObject *type;
    enum protocol protocol;
    const struct dlpack_exchange *exchange;
    PyObject *dtype; /* CuPy's */
    struct contents contents;
};

/* What the arrays of one launch share. */
struct array_context {
    void *stream; /* that the caller named; NULL for the default one */
    bool needs_sizes;
    bool knows_cupy_stream;
    void *cupy_stream;
    const struct dlpack_exchange *exchange; /* whose current stream is known, on one device */
    int exchange_device;
    void *exchange_stream;
};

/* False after an exception. Either way the array is to be released. */
bool array_read(PyObject *object, struct array_memory *memory, struct array_context *context,
                struct array *array);
/* Whether it is a scalar such as NumPy's that holds one integer, or else one real number. */
bool scalar_is_number(PyObject *object, bool may_be_real);
void array_release(struct array *array);
void array_memory_clear(struct array_memory *memory);

/* CUDA's legacy default stream has the numbers 0 and 1. */
static inline void *stream_of_number(uintptr_t number)
{
    return number == 1 ? NULL : (void *)number;
}

#endif
