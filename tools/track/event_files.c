#include "event_files.h"

#include "csv_input.h"
#include "lines.h"
#include "memory.h"

#include <inttypes.h>
#include <string.h>

int64_t event_id_of_path(const char *path)
{
    const char *word = strcasestr(basename(path), "event");
    if (!word)
        return NO_EVENT_ID;
    const char *digits = word + strlen("event");
    digits += strspn(digits, "_- ");
    size_t length = strspn(digits, "0123456789");
    return length > 0 && length <= 18 ? strtoll(digits, NULL, 10) : NO_EVENT_ID;
}

static struct row_key key_at(const void *rows, size_t index, size_t size)
{
    struct row_key key;
    memcpy(&key, (const char *)rows + index * size, sizeof key);
    return key;
}

static int compare_keys(const void *left, const void *right)
{
    int order = compare_ids(left, right);
    return order ? order : key_at(left, 0, 0).line < key_at(right, 0, 0).line ? -1 : 1;
}

gpurtc_status sort_rows(void *rows, size_t count, size_t size, const char *path, const char *column,
                        gpurtc_error **error)
{
    if (count > 0)
        qsort(rows, count, size, compare_keys);
    for (size_t i = 1; i < count; i++) {
        struct row_key first = key_at(rows, i - 1, size), second = key_at(rows, i, size);
        if (first.id == second.id)
            return row_error(&(struct row){.file = input_name(path), .line = second.line}, error,
                             NULL, "%s %" PRId64 " is a duplicate of the one on line %u", column,
                             first.id, first.line);
    }
    return GPURTC_OK;
}

static struct vector vector_at(const struct cell *cells)
{
    return (struct vector){cells[0].real, cells[1].real, cells[2].real};
}

/* ---- Hits ---- */

enum {
    HIT_ID,
    HIT_X,
    HIT_Y,
    HIT_Z,
    HIT_VOLUME,
    HIT_LAYER,
    HIT_ERROR_RPHI,
    HIT_ERROR_ALONG,
    HIT_EVENT
};

static const struct column hit_columns[] = {
    [HIT_ID] = {"hit_id", COLUMN_INTEGER},
    [HIT_X] = {"x", COLUMN_REAL},
    [HIT_Y] = {"y", COLUMN_REAL},
    [HIT_Z] = {"z", COLUMN_REAL},
    [HIT_VOLUME] = {"volume_id", COLUMN_INTEGER},
    [HIT_LAYER] = {"layer_id", COLUMN_INTEGER},
    [HIT_ERROR_RPHI] = {"error_rphi", COLUMN_REAL | COLUMN_OPTIONAL},
    [HIT_ERROR_ALONG] = {"error_along", COLUMN_REAL | COLUMN_OPTIONAL},
    [HIT_EVENT] = {"event_id", COLUMN_INTEGER | COLUMN_OPTIONAL},
    {0},
};

struct hit_reader {
    const gpurtc_detector *detector;
    struct event *event;
};

static gpurtc_status take_event_id(struct event *event, const struct row *row, gpurtc_error **error)
{
    int64_t id = row->has_column[HIT_EVENT] ? row->cells[HIT_EVENT].integer : NO_EVENT_ID;
    if (event->count > 0 && id != event->id)
        return row_error(row, error, "give each event a file of its own",
                         "event_id changes from %" PRId64 " to %" PRId64, event->id, id);
    event->id = id;
    return GPURTC_OK;
}

static gpurtc_status place_hit(const gpurtc_detector *detector, const struct row *row,
                               struct hit *hit, gpurtc_error **error)
{
    int64_t volume = row->cells[HIT_VOLUME].integer, layer = row->cells[HIT_LAYER].integer;
    int index = volume == (int32_t)volume && layer == (int32_t)layer
                    ? gpurtc_detector_layer_index(detector, (int32_t)volume, (int32_t)layer)
                    : -1;
    if (index < 0)
        return row_error(row, error, "name the right detector with --detector",
                         "the detector %s has no layer with volume_id %" PRId64
                         " and layer_id %" PRId64,
                         detector->name, volume, layer);
    if (!gpurtc_layer_holds(&detector->layers[index], hit->x, hit->y, hit->z))
        return row_error(row, error, "positions are in mm; check them, and --detector",
                         "the hit at (%g, %g, %g) is far from its layer, volume_id %" PRId64
                         " and layer_id %" PRId64 " of the detector %s",
                         hit->x, hit->y, hit->z, volume, layer, detector->name);
    hit->layer = (uint32_t)index;
    return GPURTC_OK;
}

static gpurtc_status take_hit(void *user, const struct row *row, gpurtc_error **error)
{
    const struct hit_reader *reader = user;
    struct event *event = reader->event;
    const struct cell *cells = row->cells;
    struct hit hit = {
        .id = cells[HIT_ID].integer,
        .line = row->line,
        .x = (float)cells[HIT_X].real,
        .y = (float)cells[HIT_Y].real,
        .z = (float)cells[HIT_Z].real,
        .error_rphi = (float)cells[HIT_ERROR_RPHI].real,
        .error_along = (float)cells[HIT_ERROR_ALONG].real,
    };
    if (hit.error_rphi < 0 || hit.error_along < 0)
        return row_error(row, error, "give 0 or nothing for the layer's resolution",
                         "the hit's error is negative");
    if (row_check_count(row, event->count, error) || take_event_id(event, row, error) ||
        place_hit(reader->detector, row, &hit, error))
        return GPURTC_ERROR_FORMAT;
    event->has_errors |= hit.error_rphi > 0 || hit.error_along > 0;
    event->hits = tool_grow(event->hits, event->count, sizeof hit);
    event->hits[event->count++] = hit;
    return GPURTC_OK;
}

gpurtc_status read_hits(const char *path, const gpurtc_detector *detector, struct event *event,
                        gpurtc_error **error)
{
    *event = (struct event){.id = NO_EVENT_ID};
    struct hit_reader reader = {detector, event};
    gpurtc_status status = csv_read(path, hit_columns, take_hit, &reader, error);
    return status ? status
                  : sort_rows(event->hits, event->count, sizeof(struct hit), path, "hit_id", error);
}

/* ---- Truth ---- */

static const struct column label_columns[] = {
    {"hit_id", COLUMN_INTEGER}, {"particle_id", COLUMN_INTEGER}, {"weight", COLUMN_REAL}, {0}};

static gpurtc_status take_label(void *user, const struct row *row, gpurtc_error **error)
{
    struct truth *truth = user;
    struct label label = {.hit_id = row->cells[0].integer,
                          .line = row->line,
                          .particle_id = row->cells[1].integer,
                          .weight = row->cells[2].real};
    if (label.weight < 0)
        return row_error(row, error, NULL, "the weight is negative");
    if (row_check_count(row, truth->label_count, error))
        return GPURTC_ERROR_FORMAT;
    truth->labels = tool_grow(truth->labels, truth->label_count, sizeof label);
    truth->labels[truth->label_count++] = label;
    return GPURTC_OK;
}

gpurtc_status read_labels(const char *path, struct truth *truth, gpurtc_error **error)
{
    gpurtc_status status = csv_read(path, label_columns, take_label, truth, error);
    return status ? status
                  : sort_rows(truth->labels, truth->label_count, sizeof(struct label), path,
                              "hit_id", error);
}

static const struct column particle_columns[] = {
    {"particle_id", COLUMN_INTEGER},
    {"vx", COLUMN_REAL},
    {"vy", COLUMN_REAL},
    {"vz", COLUMN_REAL},
    {"px", COLUMN_REAL},
    {"py", COLUMN_REAL},
    {"pz", COLUMN_REAL},
    {"q", COLUMN_REAL},
    {0},
};

static gpurtc_status take_particle(void *user, const struct row *row, gpurtc_error **error)
{
    struct truth *truth = user;
    if (row_check_count(row, truth->particle_count, error))
        return GPURTC_ERROR_FORMAT;
    double charge = row->cells[7].real;
    truth->particles = tool_grow(truth->particles, truth->particle_count, sizeof(struct particle));
    truth->particles[truth->particle_count++] = (struct particle){
        .id = row->cells[0].integer,
        .line = row->line,
        .vertex = vector_at(&row->cells[1]),
        .momentum = vector_at(&row->cells[4]),
        .charge = (charge > 0) - (charge < 0),
    };
    return GPURTC_OK;
}

gpurtc_status read_particles(const char *path, struct truth *truth, gpurtc_error **error)
{
    gpurtc_status status = csv_read(path, particle_columns, take_particle, truth, error);
    return status ? status
                  : sort_rows(truth->particles, truth->particle_count, sizeof(struct particle),
                              path, "particle_id", error);
}
