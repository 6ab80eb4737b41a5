/* The type Launcher, which gpurtc.Kernel extends, and the keywords of its launch. */
#include "launch.h"

#include "handle.h"

enum keyword {
    KEYWORD_ITEMS,
    KEYWORD_GRID,
    KEYWORD_BLOCK,
    KEYWORD_STREAM,
    KEYWORD_SHARED_BYTES,
    KEYWORD_COOPERATIVE,
    KEYWORD_CLUSTER,
    KEYWORD_COUNT
};

_Static_assert((int)KEYWORD_COUNT < KEYWORD_ROOM, "there is room for an unknown one too");

static const char *const keyword_texts[KEYWORD_COUNT] = {
    "items", "grid", "block", "stream", "shared_bytes", "cooperative", "cluster"};
static PyObject *keywords[KEYWORD_COUNT];
static PyTypeObject *launcher_type;

/* ---- Keywords ---- */

static enum keyword find_keyword(PyObject *name)
{
    for (enum keyword i = 0; i < KEYWORD_COUNT; i++)
        if (name == keywords[i])
            return i;
    enum keyword found = 0;
    while (found < KEYWORD_COUNT && PyUnicode_Compare(name, keywords[found]) != 0)
        found++;
    return found;
}

static bool read_size(PyObject *object, size_t limit, size_t *size)
{
    long long value = PyLong_AsLongLong(object);
    *size = (size_t)value;
    return value >= 0 && *size <= limit;
}

/* A zero that is given means no threads at all, which the library reads only from the first. */
static bool read_extent(PyObject *object, size_t limit, size_t extent[3])
{
    if (PyLong_CheckExact(object) || !(PyTuple_Check(object) || PyList_Check(object)))
        return read_size(object, limit, &extent[0]);
    Py_ssize_t count = PySequence_Size(object);
    bool is_read = count >= 1 && count <= 3, is_empty = false;
    for (Py_ssize_t i = 0; is_read && i < count; i++) {
        PyObject *item = PySequence_GetItem(object, i);
        is_read = item && read_size(item, limit, &extent[i]);
        is_empty |= is_read && !extent[i];
        Py_XDECREF(item);
    }
    if (is_empty)
        extent[0] = extent[1] = extent[2] = 0;
    return is_read;
}

static bool read_narrow_extent(PyObject *object, bool may_be_empty, uint32_t extent[3])
{
    size_t wide[3] = {0};
    bool is_read = read_extent(object, UINT32_MAX, wide);
    for (size_t i = 0; i < 3; i++)
        extent[i] = (uint32_t)wide[i];
    return is_read && (may_be_empty || wide[0]);
}

static bool read_stream(PyObject *object, struct launch *launch)
{
    launch->has_stream = true;
    if (PyObject_TypeCheck(object, handle_type)) {
        launch->own_stream = handle_of(object, KIND_STREAM);
        launch->context.stream = gpurtc_stream_native(pointer_of(launch->own_stream));
        return launch->own_stream;
    }
    if (launch->kernel->device_info->backend == GPURTC_BACKEND_OPENCL)
        return false;
    PyObject *number = call_helper("gpurtc._protocols", "stream_number", "(O)", object);
    if (number)
        launch->context.stream = stream_of_number((uintptr_t)PyLong_AsVoidPtr(number));
    Py_XDECREF(number);
    return !PyErr_Occurred();
}

static bool read_keyword(enum keyword keyword, PyObject *value, struct launch *launch,
                         gpurtc_attributes *attributes)
{
    gpurtc_launch *shape = &launch->shape;
    switch (keyword) {
    case KEYWORD_ITEMS:
        return read_extent(value, SIZE_MAX, shape->items);
    case KEYWORD_GRID:
        return read_narrow_extent(value, true, shape->grid);
    case KEYWORD_BLOCK:
        return read_narrow_extent(value, false, shape->block);
    case KEYWORD_STREAM:
        return read_stream(value, launch);
    case KEYWORD_SHARED_BYTES:
        return read_size(value, SIZE_MAX, &shape->shared_bytes);
    case KEYWORD_COOPERATIVE:
        shape->cooperative = PyObject_IsTrue(value) > 0;
        return !PyErr_Occurred();
    case KEYWORD_CLUSTER:
        *attributes = (gpurtc_attributes){.size = sizeof *attributes};
        shape->attributes = attributes;
        return read_narrow_extent(value, false, attributes->cluster);
    default:
        return false;
    }
}

static bool refuse_keyword(const struct launch *launch, PyObject *name, PyObject *value)
{
    if (PyErr_Occurred() && !PyErr_ExceptionMatches(PyExc_Exception))
        return false;
    PyErr_Clear();
    Py_XDECREF(
        call_helper("gpurtc._arguments", "refuse_keyword", "(OOO)", launch->kernel, name, value));
    return false;
}

/* A call's names are one constant tuple, so a loop's launches need to look them up only once. A
 * name is given at most once, so the first unknown one comes within the room. */
static void learn_names(struct kernel *kernel, PyObject *names)
{
    struct known_names known = {.tuple = Py_XNewRef(names)};
    Py_ssize_t count = names ? PyTuple_Size(names) : 0;
    for (; known.count < count && known.count < KEYWORD_ROOM; known.count++)
        known.keywords[known.count] = find_keyword(PyTuple_GetItem(names, known.count));
    PyObject *earlier = kernel->names.tuple;
    kernel->names = known;
    Py_XDECREF(earlier);
}

static bool read_keywords(PyObject *names, PyObject *const *values, struct launch *launch,
                          gpurtc_attributes *attributes)
{
    while (names != launch->kernel->names.tuple)
        learn_names(launch->kernel, names);
    /* A copy, since reading a value may run Python code that launches again. */
    struct known_names known = launch->kernel->names;
    int extents = 0;
    for (int i = 0; i < known.count; i++) {
        enum keyword keyword = known.keywords[i];
        if (values[i] == Py_None && keyword < KEYWORD_COUNT)
            continue;
        if (!read_keyword(keyword, values[i], launch, attributes))
            return refuse_keyword(launch, PyTuple_GetItem(names, i), values[i]);
        extents += keyword == KEYWORD_ITEMS || keyword == KEYWORD_GRID;
    }
    return extents == 1 || refuse_keyword(launch, Py_None, Py_None);
}

/* ---- The launch ---- */

static PyObject *launch_kernel(PyObject *self, PyObject *const *objects, Py_ssize_t given,
                               PyObject *names)
{
    struct kernel *kernel = (struct kernel *)self;
    if (!kernel->first_program->pointer && !handle_of(self, KIND_KERNEL))
        return NULL;
    if ((size_t)given != kernel->count)
        return call_helper("gpurtc._arguments", "refuse_count", "(On)", self, given);
    struct slot slots[kernel->count + 1];
    gpurtc_argument arguments[kernel->count + 1];
    gpurtc_attributes attributes;
    struct launch launch = {.kernel = kernel,
                            .shape = {.size = sizeof launch.shape},
                            .objects = objects,
                            .slots = slots,
                            .arguments = arguments};
    bool is_good = read_keywords(names, objects + given, &launch, &attributes);
    size_t begun = 0;
    while (is_good && begun < kernel->count)
        is_good = argument_convert(&launch, begun++);
    is_good = is_good && launch_in_order(&launch);
    for (size_t i = 0; i < begun; i++)
        if (slots[i].array.has_view || slots[i].array.keep)
            array_release(&slots[i].array);
    return is_good ? Py_NewRef(Py_None) : NULL;
}

/* ---- The type ---- */

static void read_parameters(gpurtc_kernel *kernel, struct parameter *parameters, size_t count,
                            gpurtc_error **error)
{
    for (size_t i = 0; i < count; i++) {
        parameters[i].declared.size = sizeof parameters[i].declared;
        if (gpurtc_kernel_parameter(kernel, i, &parameters[i].declared, error))
            return;
        parameter_prepare(&parameters[i]);
    }
}

static bool prepare(struct kernel *kernel)
{
    gpurtc_kernel_info info = {.size = sizeof info};
    gpurtc_error *error = NULL;
    kernel->first_program = handle_first_program(&kernel->handle);
    kernel->device_info = gpurtc_device_get_info(kernel->handle.device);
    if (gpurtc_kernel_get_info(kernel->handle.pointer, &info, &error))
        return raise_error(error);
    kernel->parameters = PyMem_Calloc(info.parameters + 1, sizeof *kernel->parameters);
    if (!kernel->parameters)
        return PyErr_NoMemory();
    kernel->count = info.parameters;
    WITHOUT_GIL(read_parameters(kernel->handle.pointer, kernel->parameters, kernel->count, &error));
    return (!error && !PyErr_Occurred()) || raise_error(error);
}

static PyObject *program_kernel(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *type;
    struct handle *program;
    const char *name;
    if (!PyArg_ParseTuple(arguments, "O!O&s", &PyType_Type, &type, as_program, &program, &name))
        return NULL;
    if (!PyType_IsSubtype((PyTypeObject *)type, launcher_type))
        return PyErr_Format(PyExc_TypeError, "the class must be derived from Launcher");
    gpurtc_kernel *found = NULL;
    gpurtc_error *error = NULL;
    WITHOUT_GIL(gpurtc_program_kernel(program->pointer, name, &found, &error));
    PyObject *made = error ? raise_error(error) : handle_create(type, KIND_KERNEL, found, program);
    if (made && !prepare((struct kernel *)made))
        Py_CLEAR(made);
    return made;
}

static PyObject *kernel_parameters(PyObject *Py_UNUSED(module), PyObject *object)
{
    const struct kernel *kernel = (struct kernel *)handle_of(object, KIND_KERNEL);
    PyObject *all = kernel ? PyTuple_New((Py_ssize_t)kernel->count) : NULL;
    for (size_t i = 0; all && i < kernel->count; i++) {
        const gpurtc_parameter *declared = &kernel->parameters[i].declared;
        PyObject *one =
            Py_BuildValue("NNIIIII", text_from(declared->name), text_from(declared->type),
                          declared->passing, declared->element, declared->number_bytes,
                          declared->element_bytes, declared->argument_bytes);
        if (!one || PyTuple_SetItem(all, (Py_ssize_t)i, one))
            Py_CLEAR(all);
    }
    return all;
}

static void deallocate(PyObject *self)
{
    struct kernel *kernel = (struct kernel *)self;
    PyObject_GC_UnTrack(self);
    for (size_t i = 0; i < kernel->count; i++) {
        Py_XDECREF(kernel->parameters[i].scalar_type);
        array_memory_clear(&kernel->parameters[i].memory);
    }
    PyMem_Free(kernel->parameters);
    Py_XDECREF(kernel->names.tuple);
    gpurtc_stream_destroy(kernel->adopted);
    handle_deallocate(self);
}

PyDoc_STRVAR(
    launch_doc,
    "launch($self, /, *arguments, items=None, grid=None, block=None, stream=None, shared_bytes=0,"
    " cooperative=False, cluster=None)\n--\n\n"
    "Checks the arguments against the kernel's parameters, and queues it.\n\n"
    "Give `items`, the number of threads that are needed, or `grid`, the number of blocks. These,\n"
    "`block` and `cluster` are each a number or up to three. Without a `block` the best size is\n"
    "taken.\n\n"
    "Arrays on the device are used in place, and the launch runs on their library's current\n"
    "stream unless it is given one. Arrays on the host are copied in, and copied back unless\n"
    "their pointer is const; the call then returns when the kernel has ended.");

int launch_add_type(PyObject *module)
{
    static PyMethodDef methods[] = {
        {"launch", (PyCFunction)(void (*)(void))launch_kernel, METH_FASTCALL | METH_KEYWORDS,
         launch_doc},
        {0},
    };
    static PyType_Slot slots[] = {
        {Py_tp_doc, "The part of a kernel that launches it."},
        {Py_tp_methods, methods},
        {Py_tp_traverse, handle_traverse},
        {Py_tp_dealloc, deallocate},
        {0, NULL},
    };
    static PyType_Spec specification = {
        .name = "gpurtc._native.Launcher",
        .basicsize = sizeof(struct kernel),
        .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC |
                 Py_TPFLAGS_DISALLOW_INSTANTIATION,
        .slots = slots,
    };
    for (size_t i = 0; i < KEYWORD_COUNT; i++)
        if (!(keywords[i] = PyUnicode_InternFromString(keyword_texts[i])))
            return -1;
    launcher_type =
        (PyTypeObject *)PyType_FromSpecWithBases(&specification, (PyObject *)handle_type);
    return launcher_type ? PyModule_AddType(module, launcher_type) : -1;
}

/* For the tracker, which takes columns of several types. None for what is no array. */
static PyObject *array_describe(PyObject *Py_UNUSED(module), PyObject *object)
{
    struct array_memory memory = {0};
    struct array_context context = {.needs_sizes = true};
    struct array array;
    PyObject *result = NULL;
    const struct contents *contents = &array.contents;
    if (array_read(object, &memory, &context, &array))
        result =
            array.place == PLACE_NONE
                ? Py_NewRef(Py_None)
                : Py_BuildValue("IIInni", array.place, contents->element, contents->number_bytes,
                                contents->item_bytes, contents->bytes, array.is_contiguous);
    array_release(&array);
    array_memory_clear(&memory);
    return result;
}

PyMethodDef launch_functions[] = {
    {"program_kernel", program_kernel, METH_VARARGS, NULL},
    {"kernel_parameters", kernel_parameters, METH_O, NULL},
    {"array_describe", array_describe, METH_O, NULL},
    {0},
};
