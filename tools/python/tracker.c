/* Detectors, trackers and lanes. All the work on an event's hits is done without the GIL. */
#include "native.h"

#include "common/detector_file.h"
#include "track/hit_columns.h"

enum {
    COLUMN_X,
    COLUMN_Y,
    COLUMN_Z,
    COLUMN_LAYER,
    COLUMN_ERROR_RPHI,
    COLUMN_ERROR_ALONG,
    COLUMN_ERROR_ANGLE,
    COLUMN_COUNT
};

static PyObject *detector_load(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    const char *name;
    gpurtc_detector *detector = NULL;
    gpurtc_error *error = NULL;
    if (!PyArg_ParseTuple(arguments, "y", &name) || detector_open(name, &detector, &error))
        return raise_error(error);
    return handle_create((PyObject *)handle_type, KIND_DETECTOR, detector, NULL);
}

static PyObject *detector_layers(PyObject *Py_UNUSED(module), PyObject *object)
{
    const gpurtc_detector *detector = pointer_of(handle_of(object, KIND_DETECTOR));
    PyObject *layers = detector ? PyTuple_New((Py_ssize_t)detector->layer_count) : NULL;
    for (size_t i = 0; layers && i < detector->layer_count; i++) {
        const gpurtc_layer *layer = &detector->layers[i];
        PyObject *ids = Py_BuildValue("ii", layer->volume_id, layer->layer_id);
        if (!ids || PyTuple_SetItem(layers, (Py_ssize_t)i, ids))
            Py_CLEAR(layers);
    }
    return layers;
}

static PyObject *detector_beam_spot(PyObject *Py_UNUSED(module), PyObject *object)
{
    const gpurtc_detector *detector = pointer_of(handle_of(object, KIND_DETECTOR));
    if (!detector)
        return NULL;
    const gpurtc_beam_spot *beam = &detector->beam_spot;
    return Py_BuildValue("fffff", beam->x, beam->y, beam->z, beam->sigma_xy, beam->sigma_z);
}

/* Returns how many hits, from the first, have a layer. */
static size_t find_layers(const gpurtc_detector *detector, const int64_t *volumes,
                          const int64_t *layers, uint32_t *indices, size_t count)
{
    int index = -1;
    for (size_t i = 0; i < count; i++) {
        int32_t volume = (int32_t)volumes[i], layer = (int32_t)layers[i];
        if (!i || volumes[i] != volumes[i - 1] || layers[i] != layers[i - 1])
            index = volume == volumes[i] && layer == layers[i]
                        ? gpurtc_detector_layer_index(detector, volume, layer)
                        : -1;
        if (index < 0)
            return i;
        indices[i] = (uint32_t)index;
    }
    return count;
}

static PyObject *layer_indices(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    struct handle *detector;
    Py_buffer volumes, layers, indices;
    if (!PyArg_ParseTuple(arguments, "O&y*y*w*", as_detector, &detector, &volumes, &layers,
                          &indices))
        return NULL;
    size_t count = (size_t)indices.len / sizeof(uint32_t);
    if (volumes.len == layers.len && (size_t)layers.len == count * sizeof(int64_t))
        WITHOUT_GIL(
            count = find_layers(detector->pointer, volumes.buf, layers.buf, indices.buf, count));
    else
        PyErr_SetString(PyExc_ValueError, "the columns differ in length");
    PyBuffer_Release(&volumes);
    PyBuffer_Release(&layers);
    PyBuffer_Release(&indices);
    return PyErr_Occurred() ? NULL : PyLong_FromSize_t(count);
}

static PyObject *tracker_create(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    struct handle *device, *detector;
    if (!PyArg_ParseTuple(arguments, "O&O&", as_device, &device, as_detector, &detector))
        return NULL;
    const gpurtc_tracker_desc desc = {.size = sizeof desc, .detector = detector->pointer};
    gpurtc_tracker *tracker = NULL;
    gpurtc_error *error = NULL;
    WITHOUT_GIL(gpurtc_tracker_create(device->pointer, &desc, &tracker, &error));
    return error ? raise_error(error)
                 : handle_create((PyObject *)handle_type, KIND_TRACKER, tracker, device);
}

static PyObject *lane_create(PyObject *Py_UNUSED(module), PyObject *object)
{
    struct handle *tracker = handle_of(object, KIND_TRACKER);
    gpurtc_lane *lane;
    gpurtc_error *error = NULL;
    if (!tracker || gpurtc_lane_create(tracker->pointer, &lane, &error))
        return raise_error(error);
    return handle_create((PyObject *)handle_type, KIND_LANE, lane, tracker);
}

/* How gpurtc-track reads a heading in a file of hits: the preferred name, rank, factor and has_unit
 * of each column that it matches, and whether it looks meant for the tracker. */
static PyObject *heading_read(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    const char *text;
    Py_ssize_t size;
    if (!PyArg_ParseTuple(arguments, "y#", &text, &size))
        return NULL;
    struct heading heading = heading_create(text);
    PyObject *matches = PyList_New(0);
    for (const struct column *column = hit_columns; matches && column->name; column++) {
        struct heading_match match = heading_match(&heading, column);
        if (!match.rank)
            continue;
        PyObject *one = Py_BuildValue("s#IdN", column->name, (Py_ssize_t)column_name_length(column),
                                      match.rank, match.factor, PyBool_FromLong(match.has_unit));
        if (!one || PyList_Append(matches, one))
            Py_CLEAR(matches);
        Py_XDECREF(one);
    }
    return Py_BuildValue("NN", matches, PyBool_FromLong(heading_fits(&heading, hit_suspects)));
}

/* ---- One event ---- */

struct result {
    const void *from;
    size_t size;
    char *to;
};

static void copy_all(const struct result *results, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (results[i].to && results[i].size)
            memcpy(results[i].to, results[i].from, results[i].size);
}

/* A bytearray for each of the arrays, or None where the tracker gives none. */
static PyObject *copy_tracks(const gpurtc_tracks *tracks)
{
    size_t count = tracks->count, listed = 0;
    for (size_t i = 0; i < count; i++)
        if (listed < tracks->tracks[i].first_hit + tracks->tracks[i].hit_count)
            listed = tracks->tracks[i].first_hit + tracks->tracks[i].hit_count;
    struct result results[] = {
        {tracks->tracks, count * sizeof *tracks->tracks, NULL},
        {tracks->track_hits, listed * sizeof *tracks->track_hits, NULL},
        {tracks->track_of_hit, tracks->hit_count * sizeof *tracks->track_of_hit, NULL},
        {tracks->fit_status, count, NULL},
        {tracks->is_outlier, listed, NULL},
        {tracks->lines, count * sizeof *tracks->lines, NULL},
    };
    PyObject *all = PyTuple_New(COUNT_OF(results));
    for (size_t i = 0; all && i < COUNT_OF(results); i++) {
        PyObject *one = results[i].from
                            ? PyByteArray_FromStringAndSize(NULL, (Py_ssize_t)results[i].size)
                            : Py_NewRef(Py_None);
        if (!one || PyTuple_SetItem(all, (Py_ssize_t)i, one))
            Py_CLEAR(all);
        else if (results[i].from)
            results[i].to = PyByteArray_AsString(one);
    }
    if (all)
        WITHOUT_GIL(copy_all(results, COUNT_OF(results)));
    return all;
}

static void track(gpurtc_lane *lane, const gpurtc_hits *hits, const gpurtc_tracks **tracks,
                  gpurtc_error **error)
{
    if (!gpurtc_lane_submit(lane, hits, error))
        gpurtc_lane_collect(lane, tracks, error);
}

/* The caller keeps the columns, whose addresses it gives, and has the lane to itself. */
static PyObject *lane_run(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    struct handle *lane;
    unsigned long at[COLUMN_COUNT];
    gpurtc_beam_spot beam;
    gpurtc_hits hits = {.size = sizeof hits, .beam_spot = &beam};
    int is_on_device;
    if (!PyArg_ParseTuple(arguments, "O&n(kkkkkkk)p(fffff)f", as_lane, &lane, &hits.count, &at[0],
                          &at[1], &at[2], &at[3], &at[4], &at[5], &at[6], &is_on_device, &beam.x,
                          &beam.y, &beam.z, &beam.sigma_xy, &beam.sigma_z, &hits.field_scale))
        return NULL;
    hits.on_device = is_on_device;
    hits.x = (const float *)at[COLUMN_X];
    hits.y = (const float *)at[COLUMN_Y];
    hits.z = (const float *)at[COLUMN_Z];
    hits.layer = (const uint32_t *)at[COLUMN_LAYER];
    hits.error_rphi = (const float *)at[COLUMN_ERROR_RPHI];
    hits.error_along = (const float *)at[COLUMN_ERROR_ALONG];
    hits.error_angle = (const float *)at[COLUMN_ERROR_ANGLE];
    const gpurtc_tracks *tracks = NULL;
    gpurtc_error *error = NULL;
    WITHOUT_GIL(track(lane->pointer, &hits, &tracks, &error));
    return error || !tracks ? raise_error(error) : copy_tracks(tracks);
}

static PyObject *fit_status_name(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    gpurtc_fit_status status;
    if (!PyArg_ParseTuple(arguments, "I", &status))
        return NULL;
    return Py_BuildValue("z", gpurtc_fit_status_name(status));
}

PyMethodDef tracker_functions[] = {
    {"fit_status_name", fit_status_name, METH_VARARGS, NULL},
    {"detector_load", detector_load, METH_VARARGS, NULL},
    {"detector_layers", detector_layers, METH_O, NULL},
    {"detector_beam_spot", detector_beam_spot, METH_O, NULL},
    {"layer_indices", layer_indices, METH_VARARGS, NULL},
    {"heading_read", heading_read, METH_VARARGS, NULL},
    {"tracker_create", tracker_create, METH_VARARGS, NULL},
    {"lane_create", lane_create, METH_O, NULL},
    {"lane_run", lane_run, METH_VARARGS, NULL},
    {0},
};
