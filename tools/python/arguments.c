/* Checking one argument against its parameter. */
#include "launch.h"

#include <math.h>
#include <stdarg.h>

#define ARGUMENTS "gpurtc._arguments"

void parameter_prepare(struct parameter *parameter)
{
    const gpurtc_parameter *declared = &parameter->declared;
    bool is_single = declared->number_bytes && declared->number_bytes == declared->element_bytes;
    bool is_short_float = declared->element >= GPURTC_ELEMENT_FLOAT && declared->number_bytes == 2;
    parameter->is_number =
        declared->passing == GPURTC_PASSING_VALUE && is_single && !is_short_float;
    parameter->needs_sizes = declared->element_bytes && !is_single;
    /* On OpenCL only its name tells a float3 from a float4, and a typedef hides that. */
    uint32_t lanes = declared->number_bytes ? declared->element_bytes / declared->number_bytes : 0;
    parameter->may_be_triple = lanes == 3 || (lanes == 4 && !strchr(declared->type, '4'));
}

static PyObject *take_exception(void)
{
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    PyErr_NormalizeException(&type, &value, &traceback);
    Py_XDECREF(type);
    Py_XDECREF(traceback);
    return value ? value : Py_NewRef(Py_None);
}

bool argument_refuse(const struct launch *launch, size_t index, const char *reason, ...)
{
    if (PyErr_Occurred() && !PyErr_ExceptionMatches(PyExc_Exception))
        return false;
    PyObject *cause = take_exception();
    va_list list;
    va_start(list, reason);
    PyObject *text = PyUnicode_FromFormatV(reason, list);
    va_end(list);
    Py_XDECREF(call_helper(ARGUMENTS, "refuse", "(OnONN)", launch->kernel, index,
                           launch->objects[index], text, cause));
    return false;
}

/* ---- Values ---- */

static bool is_in_range(const gpurtc_parameter *declared, long long value)
{
    int bits = 8 * (int)declared->number_bytes;
    if (declared->element == GPURTC_ELEMENT_BOOL)
        return value == 0 || value == 1;
    if (bits == 64)
        return value >= 0 || declared->element == GPURTC_ELEMENT_SIGNED;
    long long least = declared->element == GPURTC_ELEMENT_UNSIGNED ? 0 : -(1LL << (bits - 1));
    long long end = 1LL << (declared->element == GPURTC_ELEMENT_SIGNED ? bits - 1 : bits);
    return value >= least && value < end;
}

/* Plain char takes either sign, as it differs between hosts. The host is little-endian. */
static bool convert_integer(PyObject *object, const gpurtc_parameter *declared, struct slot *slot)
{
    int overflow;
    long long value = PyLong_AsLongLongAndOverflow(object, &overflow);
    slot->value.bits = (uint64_t)value;
    if (!overflow)
        return (value != -1 || !PyErr_Occurred()) && is_in_range(declared, value);
    if (declared->element != GPURTC_ELEMENT_UNSIGNED || declared->number_bytes != sizeof value)
        return false;
    PyObject *number = PyNumber_Index(object);
    if (number)
        slot->value.bits = PyLong_AsUnsignedLongLong(number);
    Py_XDECREF(number);
    return !PyErr_Occurred();
}

static bool convert_real(PyObject *object, const gpurtc_parameter *declared, struct slot *slot)
{
    double value = PyFloat_AsDouble(object);
    if (value == -1 && PyErr_Occurred())
        return false;
    if (declared->number_bytes == sizeof value) {
        slot->value.real = value;
        return true;
    }
    slot->value.single = (float)value;
    return !isinf(slot->value.single) || isinf(value);
}

static bool convert_number(struct launch *launch, size_t index)
{
    const gpurtc_parameter *declared = &launch->kernel->parameters[index].declared;
    PyObject *object = launch->objects[index];
    struct slot *slot = &launch->slots[index];
    launch->arguments[index] = (gpurtc_argument){&slot->value, declared->number_bytes};
    if (declared->element == GPURTC_ELEMENT_FLOAT ? convert_real(object, declared, slot)
                                                  : convert_integer(object, declared, slot))
        return true;
    if (PyErr_Occurred() && PyErr_ExceptionMatches(PyExc_OverflowError))
        PyErr_Clear();
    return argument_refuse(launch, index, "it is out of that type's range");
}

static void remember_scalar_type(struct parameter *parameter, PyObject *object)
{
    PyObject *earlier = parameter->scalar_type;
    parameter->scalar_type = Py_NewRef((PyObject *)Py_TYPE(object));
    Py_XDECREF(earlier);
}

static bool is_usual_number(struct parameter *parameter, PyObject *object)
{
    bool is_real = parameter->declared.element == GPURTC_ELEMENT_FLOAT;
    if (PyLong_CheckExact(object) || (is_real && PyFloat_CheckExact(object)) ||
        (PyObject *)Py_TYPE(object) == parameter->scalar_type)
        return true;
    bool is_number = PyLong_Check(object) || scalar_is_number(object, is_real);
    if (is_number)
        remember_scalar_type(parameter, object);
    return is_number;
}

/* ---- Arrays ---- */

static bool is_byte(gpurtc_element element, uint32_t number_bytes)
{
    return number_bytes == 1 && element >= GPURTC_ELEMENT_CHAR &&
           element <= GPURTC_ELEMENT_UNSIGNED;
}

/* As a complex number is, or the number in an atomic. A struct is aligned as its numbers are, so
 * one of two floats does not hold a double. */
static bool is_one_struct(const gpurtc_parameter *declared, const struct contents *contents)
{
    bool can_hold_number = !declared->alignment || contents->number_bytes <= declared->alignment;
    return contents->item_bytes == declared->element_bytes && can_hold_number;
}

/* Returns what is wrong, or NULL. */
static const char *compare_elements(const struct parameter *parameter,
                                    const struct contents *contents)
{
    const gpurtc_parameter *declared = &parameter->declared;
    if (contents->element == GPURTC_ELEMENT_UNKNOWN)
        return "a device cannot read its elements";
    if (!declared->element_bytes)
        return NULL;
    size_t size = declared->element_bytes;
    bool is_raw = is_byte(contents->element, contents->number_bytes);
    if (contents->element == GPURTC_ELEMENT_RECORD) {
        if (!parameter->needs_sizes || contents->item_bytes != size)
            return "its elements have another type or size";
    } else if (declared->element == GPURTC_ELEMENT_RECORD) {
        if (!is_raw && !is_one_struct(declared, contents) && contents->row_bytes != size)
            return "neither its elements nor its rows match that type";
    } else if (declared->element == GPURTC_ELEMENT_CHAR ||
               contents->element == GPURTC_ELEMENT_CHAR) {
        if (!is_raw || !is_byte(declared->element, declared->number_bytes))
            return "its elements have another type";
    } else if (contents->element != declared->element ||
               contents->number_bytes != declared->number_bytes || contents->item_bytes > size) {
        return "its elements have another type";
    }
    if (!parameter->needs_sizes)
        return NULL;
    bool has_rows = contents->row_bytes > contents->item_bytes && contents->bytes;
    if (parameter->may_be_triple && has_rows && contents->row_bytes % size)
        return "its rows end within an element; a vector of three takes four numbers on OpenCL, "
               "and three elsewhere";
    return contents->bytes % size ? "it ends within an element" : NULL;
}

static bool check_place(struct launch *launch, size_t index)
{
    const struct array *array = &launch->slots[index].array;
    const gpurtc_device *device = launch->kernel->handle.device;
    const gpurtc_device_info *ours = launch->kernel->device_info;
    gpurtc_backend backend = GPURTC_BACKEND_ANY;
    int device_index = array->device_index;
    if (array->place == PLACE_OWN) {
        if (array->device == device)
            return true;
        backend = gpurtc_device_get_info(array->device)->backend;
        device_index = (int)gpurtc_device_get_info(array->device)->index;
    } else if (array->place != PLACE_ELSEWHERE) {
        backend = array->place == PLACE_CUDA ? GPURTC_BACKEND_CUDA : GPURTC_BACKEND_HIP;
    }
    if (device_index == UNKNOWN_DEVICE)
        device_index = gpurtc_device_index_of(device, array->address);
    if (backend != ours->backend)
        return argument_refuse(launch, index, "it is on %s device, and the program on %s:%u",
                               backend == GPURTC_BACKEND_CUDA  ? "a cuda"
                               : backend == GPURTC_BACKEND_HIP ? "a hip"
                                                               : "another kind of",
                               gpurtc_backend_name(ours->backend), ours->index);
    if (device_index != ANY_DEVICE && device_index != (int)ours->index)
        return argument_refuse(launch, index,
                               "it is on device %d, and the program on device %u; compile it with "
                               "device=gpurtc.Device(%d)",
                               device_index, ours->index, device_index);
    return true;
}

static void note_stream(struct launch *launch, const struct array *array)
{
    if (!launch->has_stream) {
        launch->has_stream = true;
        launch->context.stream = array->stream;
    }
    launch->has_other_streams |= array->stream != launch->context.stream;
}

static bool check_array(struct launch *launch, size_t index)
{
    const struct parameter *parameter = &launch->kernel->parameters[index];
    const gpurtc_parameter *declared = &parameter->declared;
    struct slot *slot = &launch->slots[index];
    const struct array *array = &slot->array;
    if (array->place == PLACE_NONE)
        return argument_refuse(launch, index, "pass an array, or None for a null pointer");
    if (array->place != PLACE_HOST && !check_place(launch, index))
        return false;
    const char *mismatch = compare_elements(parameter, &array->contents);
    if (mismatch)
        return argument_refuse(launch, index, "%s", mismatch);
    if (!array->is_contiguous)
        return argument_refuse(launch, index, "it is not contiguous in C's order; copy it first");
    slot->is_written = !declared->is_const && !array->is_read_only;
    if (array->is_read_only && !declared->is_const && declared->passing)
        return argument_refuse(launch, index,
                               "it is read-only; copy it, or declare the pointer const");
    bool is_foreign = array->place == PLACE_CUDA || array->place == PLACE_HIP;
    if (is_foreign && declared->alignment && (uintptr_t)array->address & (declared->alignment - 1))
        return argument_refuse(launch, index, "its address is no multiple of %u",
                               declared->alignment);
    if (array->has_stream)
        note_stream(launch, array);
    launch->must_wait |= array->needs_wait || array->place == PLACE_HOST;
    slot->value.address = array->address;
    return true;
}

static bool convert_pointer(struct launch *launch, size_t index)
{
    struct parameter *parameter = &launch->kernel->parameters[index];
    struct slot *slot = &launch->slots[index];
    launch->arguments[index] = (gpurtc_argument){&slot->value, sizeof(void *)};
    slot->value.address = NULL;
    if (launch->objects[index] == Py_None)
        return true;
    launch->context.needs_sizes = parameter->needs_sizes;
    if (!array_read(launch->objects[index], &parameter->memory, &launch->context, &slot->array))
        return argument_refuse(launch, index, "it cannot be used in place");
    return check_array(launch, index);
}

/* ---- All else, by way of Python ---- */

static bool convert_in_python(struct launch *launch, size_t index)
{
    struct parameter *parameter = &launch->kernel->parameters[index];
    PyObject *object = launch->objects[index];
    PyObject *packed = call_helper(ARGUMENTS, "pack", "(OnO)", launch->kernel, index, object);
    if (!packed)
        return false;
    if (PyBytes_Check(packed)) {
        launch->slots[index].array.keep = packed;
        launch->arguments[index] =
            (gpurtc_argument){PyBytes_AsString(packed), (size_t)PyBytes_Size(packed)};
        return true;
    }
    Py_DECREF(packed);
    if (!parameter->is_number)
        return convert_pointer(launch, index);
    remember_scalar_type(parameter, object);
    return convert_number(launch, index);
}

bool argument_convert(struct launch *launch, size_t index)
{
    struct parameter *parameter = &launch->kernel->parameters[index];
    struct array *array = &launch->slots[index].array;
    array->place = PLACE_NONE;
    array->has_stream = array->has_view = false;
    array->keep = NULL;
    if (parameter->declared.passing == GPURTC_PASSING_POINTER)
        return convert_pointer(launch, index);
    if (parameter->is_number && is_usual_number(parameter, launch->objects[index]))
        return convert_number(launch, index);
    return convert_in_python(launch, index);
}
