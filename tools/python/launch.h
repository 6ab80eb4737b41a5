/* A kernel, and one launch of it on its way from Python's arguments to the library's.
 *
 * launch.c reads the keywords, arguments.c checks and converts each argument, and ordering.c queues
 * the kernel in step with the arrays' streams and copies. With numbers and arrays that are on the
 * device, none of them allocates or runs Python code after a kernel's first launch. */
#ifndef GPURTC_PYTHON_LAUNCH_H
#define GPURTC_PYTHON_LAUNCH_H

#include "arrays.h"

struct parameter {
    gpurtc_parameter declared;
    bool is_number;        /* a value that is one integer, float or double */
    bool may_be_triple;    /* a vector of three, whose size depends on the back end */
    bool needs_sizes;      /* an array's element type alone does not show that it fits */
    PyObject *scalar_type; /* the last one other than Python's own that was a number */
    struct array_memory memory;
};

enum {
    KEYWORD_ROOM = 8
};

/* The keywords of a kernel's last launch. */
struct known_names {
    PyObject *tuple;
    int count;
    uint8_t keywords[KEYWORD_ROOM];
};

struct kernel {
    struct handle handle;
    const struct handle *first_program;
    const gpurtc_device_info *device_info;
    struct parameter *parameters;
    size_t count;
    struct known_names names;
    gpurtc_stream *adopted; /* the last stream of another library that it ran on */
};

/* An argument's value, and what must last until the launch has been queued. */
struct slot {
    union {
        uint64_t bits;
        float single;
        double real;
        void *address;
    } value;
    struct array array;
    gpurtc_buffer *copy; /* of an array on the host; shared with an earlier slot if `is_repeat` */
    bool is_repeat;
    bool is_written;
};

struct launch {
    struct kernel *kernel;
    gpurtc_launch shape;
    struct handle *own_stream; /* if the caller named one */
    bool has_stream;           /* the caller or an array has chosen context.stream */
    struct array_context context;
    PyObject *const *objects;
    struct slot *slots;
    gpurtc_argument *arguments;
    bool has_other_streams;
    bool must_wait;
};

int launch_add_type(PyObject *module);

void parameter_prepare(struct parameter *parameter);
/* False after an exception. Either way the slot's array is to be released. */
bool argument_convert(struct launch *launch, size_t index);
/* Raises the error for an argument, whose `reason` is formatted as by PyUnicode_FromFormat. An
 * exception that is pending becomes its cause. Returns false. */
bool argument_refuse(const struct launch *launch, size_t index, const char *reason, ...);

/* False after an exception. */
bool launch_in_order(struct launch *launch);

#endif
