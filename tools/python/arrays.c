#include "arrays.h"

#include "dlpack.h"

#define PROTOCOLS "gpurtc._protocols"

/* An attribute that is read at every launch. Its descriptor is kept for the last type seen. */
struct attribute {
    const char *name;
    PyObject *key, *type, *descriptor;
    descrgetfunc get; /* NULL unless the descriptor is written in C, and so always answers */
};

static struct {
    struct attribute data, dtype, contiguous, address, device_id, stream;
} cupy = {{.name = "data"}, {.name = "dtype"},     {.name = "_c_contiguous"},
          {.name = "ptr"},  {.name = "device_id"}, {.name = "ptr"}};

static PyObject *cupy_current_stream;

static void replace(PyObject **place, PyObject *object)
{
    PyObject *earlier = *place;
    *place = Py_XNewRef(object);
    Py_XDECREF(earlier);
}

static PyObject *attribute_of(PyObject *object, struct attribute *attribute)
{
    PyObject *type = (PyObject *)Py_TYPE(object);
    while (type != attribute->type) {
        if (!attribute->key && !(attribute->key = PyUnicode_InternFromString(attribute->name)))
            return NULL;
        PyObject *descriptor = PyObject_GetAttr(type, attribute->key);
        PyErr_Clear();
        struct attribute earlier = *attribute;
        *attribute =
            (struct attribute){earlier.name, earlier.key, Py_NewRef(type), descriptor, NULL};
        if (descriptor && Py_IS_TYPE(descriptor, &PyGetSetDescr_Type))
            attribute->get = (descrgetfunc)PyType_GetSlot(&PyGetSetDescr_Type, Py_tp_descr_get);
        Py_XDECREF(earlier.type);
        Py_XDECREF(earlier.descriptor);
    }
    return attribute->get ? attribute->get(attribute->descriptor, object, type)
                          : PyObject_GetAttr(object, attribute->key);
}

/* ---- The buffer protocol ---- */

/* A record's format is like T{>f:x:O:name:}, with each field's name between colons. */
static bool is_plain_record(const char *format)
{
    if (*format != 'T')
        return false;
    bool is_in_name = false;
    for (; *format; format++) {
        is_in_name ^= *format == ':';
        if (!is_in_name && strchr("O>!", *format))
            return false;
    }
    return true;
}

static void read_format(const char *format, struct contents *contents)
{
    static const struct {
        const char *codes;
        gpurtc_element element;
    } kinds[] = {{"?", GPURTC_ELEMENT_BOOL},
                 {"c", GPURTC_ELEMENT_CHAR},
                 {"bhilqn", GPURTC_ELEMENT_SIGNED},
                 {"BHILQN", GPURTC_ELEMENT_UNSIGNED},
                 {"efd", GPURTC_ELEMENT_FLOAT}};
    format += strspn(format, "@=<^");
    bool is_complex = *format == 'Z';
    const char *code = format + is_complex;
    bool is_text = strcmp(format + strspn(format, "0123456789"), "s") == 0;
    /* Objects, and numbers in the other byte order, are left unknown. */
    contents->element = is_plain_record(format) ? GPURTC_ELEMENT_RECORD : GPURTC_ELEMENT_UNKNOWN;
    contents->number_bytes = 0;
    if (is_text) {
        contents->element = GPURTC_ELEMENT_CHAR;
        contents->number_bytes = 1;
    }
    for (size_t i = 0; *code && !code[1] && i < COUNT_OF(kinds); i++) {
        if (strchr(kinds[i].codes, *code)) {
            contents->element = kinds[i].element;
            contents->number_bytes = (uint32_t)(contents->item_bytes >> is_complex);
        }
    }
}

static bool read_buffer(PyObject *object, struct array *array)
{
    Py_buffer *view = &array->view;
    if (PyObject_GetBuffer(object, view, PyBUF_RECORDS_RO))
        return false;
    array->has_view = true;
    /* A NumPy scalar has a buffer too. */
    array->place = view->ndim || !view->readonly ? PLACE_HOST : PLACE_NONE;
    array->address = view->buf;
    array->is_contiguous = PyBuffer_IsContiguous(view, 'C');
    array->is_read_only = view->readonly;
    array->contents.item_bytes = (size_t)view->itemsize;
    array->contents.row_bytes =
        (size_t)(view->itemsize * (view->ndim ? view->shape[view->ndim - 1] : 1));
    array->contents.bytes = (size_t)view->len;
    read_format(view->format ? view->format : "B", &array->contents);
    return true;
}

bool scalar_is_number(PyObject *object, bool may_be_real)
{
    if (!PyObject_CheckBuffer(object) || PyType_GetSlot(Py_TYPE(object), Py_mp_length))
        return false;
    struct array scalar = {0};
    const struct contents *contents = &scalar.contents;
    if (!read_buffer(object, &scalar))
        PyErr_Clear();
    array_release(&scalar);
    bool is_integer =
        contents->element == GPURTC_ELEMENT_SIGNED || contents->element == GPURTC_ELEMENT_UNSIGNED;
    bool is_real =
        contents->element == GPURTC_ELEMENT_FLOAT && contents->number_bytes == contents->item_bytes;
    return scalar.place == PLACE_NONE && (is_integer || (is_real && may_be_real));
}

/* ---- DLPack ---- */

static gpurtc_element element_of_code(uint8_t code)
{
    switch (code) {
    case DLPACK_SIGNED:
        return GPURTC_ELEMENT_SIGNED;
    case DLPACK_UNSIGNED:
        return GPURTC_ELEMENT_UNSIGNED;
    case DLPACK_FLOAT:
    case DLPACK_COMPLEX:
        return GPURTC_ELEMENT_FLOAT;
    case DLPACK_BFLOAT:
        return GPURTC_ELEMENT_BFLOAT;
    case DLPACK_BOOL:
        return GPURTC_ELEMENT_BOOL;
    default:
        return GPURTC_ELEMENT_RECORD;
    }
}

static enum place place_of_type(int32_t device_type)
{
    switch (device_type) {
    case DLPACK_CPU:
    case DLPACK_CUDA_HOST:
    case DLPACK_ROCM_HOST:
        return PLACE_HOST;
    case DLPACK_CUDA:
    case DLPACK_CUDA_MANAGED:
        return PLACE_CUDA;
    case DLPACK_ROCM:
        return PLACE_HIP;
    default:
        return PLACE_ELSEWHERE;
    }
}

static void read_tensor(const struct dlpack_tensor *tensor, struct array *array)
{
    int64_t items = 1;
    bool is_contiguous = true;
    for (int32_t i = tensor->dimensions; i-- > 0; items *= tensor->shape[i])
        is_contiguous &= !tensor->strides || tensor->shape[i] == 1 || tensor->strides[i] == items;
    array->is_contiguous = is_contiguous || !items;
    array->address = (void *)((uintptr_t)tensor->data + tensor->byte_offset);
    array->place = place_of_type(tensor->device_type);
    array->device_index =
        tensor->device_type == DLPACK_CUDA_MANAGED ? ANY_DEVICE : tensor->device_index;
    struct contents *contents = &array->contents;
    contents->element = tensor->bits % 8 ? GPURTC_ELEMENT_UNKNOWN : element_of_code(tensor->code);
    contents->number_bytes = tensor->bits / (tensor->code == DLPACK_COMPLEX ? 16U : 8U);
    contents->item_bytes = (size_t)tensor->bits / 8 * tensor->lanes;
    contents->bytes = contents->item_bytes * (size_t)items;
    contents->row_bytes = contents->item_bytes *
                          (size_t)(tensor->dimensions ? tensor->shape[tensor->dimensions - 1] : 1);
}

/* The capsule keeps its name, so it releases the tensor itself when it goes. */
static bool read_capsule(PyObject *capsule, struct array *array)
{
    if (!PyCapsule_IsValid(capsule, DLPACK_VERSIONED_CAPSULE)) {
        const struct dlpack_tensor *tensor = PyCapsule_GetPointer(capsule, DLPACK_CAPSULE);
        if (tensor)
            read_tensor(tensor, array);
        return tensor;
    }
    const struct dlpack_versioned *versioned =
        PyCapsule_GetPointer(capsule, DLPACK_VERSIONED_CAPSULE);
    if (versioned->major != DLPACK_MAJOR_VERSION) {
        PyErr_Format(PyExc_BufferError, "it has version %u of DLPack, not %d", versioned->major,
                     DLPACK_MAJOR_VERSION);
        return false;
    }
    read_tensor(&versioned->tensor, array);
    /* What a kernel wrote to a copy would be lost. */
    array->is_read_only = versioned->flags & (DLPACK_READ_ONLY | DLPACK_IS_COPIED);
    return true;
}

/* ---- By way of Python ---- */

static bool read_source(PyObject *source, struct array *array)
{
    if (PyCapsule_CheckExact(source))
        return read_capsule(source, array);
    if (!PyTuple_Check(source))
        return read_buffer(source, array);
    struct contents *contents = &array->contents;
    unsigned long address;
    int is_contiguous, is_read_only;
    if (!PyArg_ParseTuple(source, "k(IInnn)Iipp", &address, &contents->element,
                          &contents->number_bytes, &contents->item_bytes, &contents->row_bytes,
                          &contents->bytes, &array->place, &array->device_index, &is_contiguous,
                          &is_read_only))
        return false;
    array->address = (void *)address;
    array->is_contiguous = is_contiguous;
    array->is_read_only = is_read_only;
    return true;
}

static bool read_in_python(PyObject *object, const struct array_context *context,
                           struct array *array)
{
    array->keep = call_helper(PROTOCOLS, "describe", "(Ok)", object, (uintptr_t)context->stream);
    if (!array->keep || array->keep == Py_None)
        return array->keep;
    PyObject *source, *stream;
    int needs_wait;
    if (!PyArg_ParseTuple(array->keep, "OOp", &source, &stream, &needs_wait))
        return false;
    array->needs_wait = needs_wait;
    array->has_stream = stream != Py_None;
    if (array->has_stream)
        array->stream = stream_of_number((uintptr_t)PyLong_AsVoidPtr(stream));
    return !PyErr_Occurred() && read_source(source, array);
}

/* ---- The quick ways ---- */

static bool read_exchange(PyObject *object, const struct dlpack_exchange *exchange,
                          struct array_context *context, struct array *array)
{
    struct dlpack_tensor tensor;
    if (exchange->view(object, &tensor))
        return false;
    /* PyTorch may keep a conjugation as a flag, which only its __dlpack__ looks at. */
    if (tensor.code == DLPACK_COMPLEX)
        return read_in_python(object, context, array);
    read_tensor(&tensor, array);
    array->has_stream = array->place == PLACE_CUDA || array->place == PLACE_HIP;
    if (!array->has_stream)
        return true;
    if (context->exchange != exchange || context->exchange_device != tensor.device_index) {
        if (exchange->current_stream(tensor.device_type, tensor.device_index,
                                     &context->exchange_stream))
            return false;
        context->exchange = exchange;
        context->exchange_device = tensor.device_index;
    }
    array->stream = stream_of_number((uintptr_t)context->exchange_stream);
    return true;
}

static bool read_address(PyObject *object, struct attribute *attribute, void **address)
{
    PyObject *number = object ? attribute_of(object, attribute) : NULL;
    *address = number ? PyLong_AsVoidPtr(number) : NULL;
    Py_XDECREF(number);
    return *address || !PyErr_Occurred();
}

static bool read_cupy_dtype(PyObject *object, struct array_memory *memory, struct array *array)
{
    PyObject *dtype = attribute_of(object, &cupy.dtype);
    if (!dtype)
        return false;
    struct contents *contents = &array->contents;
    *contents = memory->contents;
    bool is_known = dtype == memory->dtype;
    if (!is_known) {
        PyObject *found = call_helper(PROTOCOLS, "element_of", "(O)", dtype);
        is_known = found && PyArg_ParseTuple(found, "IIn", &contents->element,
                                             &contents->number_bytes, &contents->item_bytes);
        Py_XDECREF(found);
        memory->contents = *contents;
        replace(&memory->dtype, is_known ? dtype : NULL);
    }
    Py_DECREF(dtype);
    return is_known;
}

static bool read_cupy_stream(PyObject *device_index, struct array_context *context)
{
    if (context->knows_cupy_stream)
        return true;
    PyObject *stream = PyObject_CallFunctionObjArgs(cupy_current_stream, device_index, NULL);
    void *number;
    context->knows_cupy_stream = read_address(stream, &cupy.stream, &number);
    context->cupy_stream = stream_of_number((uintptr_t)number);
    Py_XDECREF(stream);
    return context->knows_cupy_stream;
}

/* CuPy builds its __cuda_array_interface__ anew each time, which takes as long as a launch. */
static bool read_cupy(PyObject *object, struct array_memory *memory, struct array_context *context,
                      struct array *array)
{
    PyObject *data = attribute_of(object, &cupy.data);
    PyObject *index = data ? attribute_of(data, &cupy.device_id) : NULL;
    PyObject *is_contiguous = index ? attribute_of(object, &cupy.contiguous) : NULL;
    bool is_read = is_contiguous && read_address(data, &cupy.address, &array->address) &&
                   read_cupy_dtype(object, memory, array) && read_cupy_stream(index, context);
    if (is_read) {
        array->place = PLACE_CUDA;
        array->device_index = array->address ? (int)PyLong_AsLong(index) : ANY_DEVICE;
        array->is_contiguous = is_contiguous == Py_True;
        array->has_stream = true;
        array->stream = context->cupy_stream;
    }
    Py_XDECREF(is_contiguous);
    Py_XDECREF(index);
    Py_XDECREF(data);
    return is_read;
}

static bool read_own(const struct handle *handle, struct array *array)
{
    if (handle->kind != KIND_BUFFER)
        return true;
    array->place = PLACE_OWN;
    array->address = gpurtc_buffer_address(handle->pointer);
    array->contents = handle->contents;
    array->device = handle->device;
    array->is_contiguous = true;
    return true;
}

/* ---- Choosing the way ---- */

static const struct dlpack_exchange *usable_exchange(PyObject *capsule)
{
    const struct dlpack_exchange *exchange = NULL;
    if (PyCapsule_IsValid(capsule, DLPACK_EXCHANGE_CAPSULE))
        exchange = PyCapsule_GetPointer(capsule, DLPACK_EXCHANGE_CAPSULE);
    while (exchange && exchange->major != DLPACK_MAJOR_VERSION)
        exchange = exchange->older;
    return exchange && exchange->view ? exchange : NULL;
}

static bool learn_type(PyObject *object, struct array_memory *memory)
{
    PyObject *type = (PyObject *)Py_TYPE(object), *found = NULL, *detail = NULL;
    enum protocol protocol = PROTOCOL_OWN;
    /* The usual case needs no Python code, which keeps a start short. */
    bool is_plain_buffer =
        !PyObject_HasAttrString(type, "__cuda_array_interface__") && PyObject_CheckBuffer(object);
    if (is_plain_buffer) {
        protocol = PROTOCOL_BUFFER;
    } else if (!PyObject_TypeCheck(object, handle_type)) {
        found = call_helper(PROTOCOLS, "protocol_of", "(O)", type);
        if (!found || !PyArg_ParseTuple(found, "IO", &protocol, &detail)) {
            Py_XDECREF(found);
            return false;
        }
    }
    if (protocol == PROTOCOL_CUPY)
        replace(&cupy_current_stream, detail);
    memory->exchange = protocol == PROTOCOL_EXCHANGE ? usable_exchange(detail) : NULL;
    memory->protocol =
        protocol == PROTOCOL_EXCHANGE && !memory->exchange ? PROTOCOL_PYTHON : protocol;
    replace(&memory->type, type);
    Py_XDECREF(found);
    return true;
}

bool array_read(PyObject *object, struct array_memory *memory, struct array_context *context,
                struct array *array)
{
    array->place = PLACE_NONE;
    array->is_read_only = array->has_stream = array->needs_wait = array->has_view = false;
    array->keep = NULL;
    while ((PyObject *)Py_TYPE(object) != memory->type)
        if (!learn_type(object, memory))
            return false;
    switch (memory->protocol) {
    case PROTOCOL_OWN:
        return read_own((struct handle *)object, array);
    case PROTOCOL_BUFFER:
        return read_buffer(object, array);
    case PROTOCOL_EXCHANGE:
        return read_exchange(object, memory->exchange, context, array);
    case PROTOCOL_CUPY:
        if (!context->needs_sizes)
            return read_cupy(object, memory, context, array);
        break;
    case PROTOCOL_PYTHON:
        break;
    }
    return read_in_python(object, context, array);
}

void array_release(struct array *array)
{
    if (array->has_view)
        PyBuffer_Release(&array->view);
    if (!array->keep)
        return;
    /* A capsule's destructor may run Python code, which an exception that is pending would spoil.
     */
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    Py_DECREF(array->keep);
    PyErr_Restore(type, value, traceback);
}

void array_memory_clear(struct array_memory *memory)
{
    Py_CLEAR(memory->type);
    Py_CLEAR(memory->dtype);
}
