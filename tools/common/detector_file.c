/* file   = {"version": 1, "name"?: text, "particle_mass"?: number, "energy_loss"?: number,
 *           "beam_spot": object, "field": [object...], "layers": [object...], "passes"?:
 * [object...]} object = the members of its struct in <gpurtc/tracking.h>, as the tables below list
 * them
 *
 * Keys and shapes take any letter case. An unknown key is an error, since it is usually a typo. */
#include "common/detector_file.h"
#include "common/tool.h"

#include <errno.h>
#include <float.h>
#include <math.h>
#include <string.h>
#include <strings.h>

enum {
    FORMAT_VERSION = 1,
    MAX_FILE_SIZE = 1 << 20,
    MAX_NAME_SIZE = 128
};

struct owned_detector {
    gpurtc_detector detector;
    char name[MAX_NAME_SIZE];
    gpurtc_layer layers[GPURTC_TRACKING_MAX_LAYERS];
    gpurtc_field_point field[GPURTC_TRACKING_MAX_FIELD_POINTS];
    gpurtc_tracking_pass passes[GPURTC_TRACKING_MAX_PASSES];
};

enum kind {
    REAL,
    INTEGER,
    COUNT,
    SHAPE,
    NESTED /* read and written by the caller */
};

enum need {
    OPTIONAL,
    REQUIRED
};

struct member {
    const char *key;
    size_t offset;
    enum kind kind;
    enum need need;
};

#define MEMBER(type, name) #name, offsetof(type, name)

static const struct member layer_members[] = {
    {MEMBER(gpurtc_layer, volume_id), INTEGER, REQUIRED},
    {MEMBER(gpurtc_layer, layer_id), INTEGER, REQUIRED},
    {MEMBER(gpurtc_layer, shape), SHAPE, REQUIRED},
    {MEMBER(gpurtc_layer, position), REAL, REQUIRED},
    {MEMBER(gpurtc_layer, along_min), REAL, REQUIRED},
    {MEMBER(gpurtc_layer, along_max), REAL, REQUIRED},
    {MEMBER(gpurtc_layer, half_thickness), REAL, OPTIONAL},
    {MEMBER(gpurtc_layer, resolution_rphi), REAL, REQUIRED},
    {MEMBER(gpurtc_layer, resolution_along), REAL, REQUIRED},
    {MEMBER(gpurtc_layer, material), REAL, REQUIRED},
    {MEMBER(gpurtc_layer, efficiency), REAL, OPTIONAL},
    {0},
};

static const struct member field_members[] = {
    {MEMBER(gpurtc_field_point, z), REAL, REQUIRED},
    {MEMBER(gpurtc_field_point, bz), REAL, REQUIRED},
    {MEMBER(gpurtc_field_point, uncertainty), REAL, OPTIONAL},
    {0},
};

static const struct member pass_members[] = {
    {MEMBER(gpurtc_tracking_pass, min_pt), REAL, REQUIRED},
    {MEMBER(gpurtc_tracking_pass, max_d0), REAL, REQUIRED},
    {MEMBER(gpurtc_tracking_pass, z0_sigmas), REAL, REQUIRED},
    {MEMBER(gpurtc_tracking_pass, min_seed_quality), REAL, OPTIONAL},
    {MEMBER(gpurtc_tracking_pass, min_quality), REAL, REQUIRED},
    {MEMBER(gpurtc_tracking_pass, first_seed_layer), COUNT, REQUIRED},
    {MEMBER(gpurtc_tracking_pass, last_seed_layer), COUNT, REQUIRED},
    {MEMBER(gpurtc_tracking_pass, seed_gaps), COUNT, OPTIONAL},
    {MEMBER(gpurtc_tracking_pass, min_layers), COUNT, REQUIRED},
    {MEMBER(gpurtc_tracking_pass, max_holes), COUNT, REQUIRED},
    {0},
};

static const struct member beam_members[] = {
    {MEMBER(gpurtc_beam_spot, x), REAL, OPTIONAL},
    {MEMBER(gpurtc_beam_spot, y), REAL, OPTIONAL},
    {MEMBER(gpurtc_beam_spot, z), REAL, OPTIONAL},
    {MEMBER(gpurtc_beam_spot, sigma_xy), REAL, REQUIRED},
    {MEMBER(gpurtc_beam_spot, sigma_z), REAL, REQUIRED},
    {0},
};

static const struct member detector_members[] = {
    {"version", 0, NESTED, REQUIRED},
    {"name", 0, NESTED, OPTIONAL},
    {MEMBER(gpurtc_detector, particle_mass), REAL, OPTIONAL},
    {MEMBER(gpurtc_detector, energy_loss), REAL, OPTIONAL},
    {"beam_spot", 0, NESTED, REQUIRED},
    {"field", 0, NESTED, REQUIRED},
    {"layers", 0, NESTED, REQUIRED},
    {"passes", 0, NESTED, OPTIONAL},
    {0},
};

struct list {
    const char *key;
    const struct member *members;
    size_t item_size, limit;
};

static const struct list layer_list = {"layers", layer_members, sizeof(gpurtc_layer),
                                       GPURTC_TRACKING_MAX_LAYERS};
static const struct list field_list = {"field", field_members, sizeof(gpurtc_field_point),
                                       GPURTC_TRACKING_MAX_FIELD_POINTS};
static const struct list pass_list = {"passes", pass_members, sizeof(gpurtc_tracking_pass),
                                      GPURTC_TRACKING_MAX_PASSES};

static const char *const shape_names[] = {
    [GPURTC_LAYER_CYLINDER] = "cylinder", [GPURTC_LAYER_DISC] = "disc"};

static const char EXAMPLE[] = "'gpurtc-track detector trackml' prints a complete example";

/* ---- Reading ---- */

/* A null counts as absent. */
static json_t *find(json_t *object, const char *wanted)
{
    const char *key;
    json_t *value;
    json_object_foreach(object, key, value)
    {
        if (strcasecmp(key, wanted) == 0 && !json_is_null(value))
            return value;
    }
    return NULL;
}

static bool is_whole(json_t *value, double least, double most)
{
    double number = json_number_value(value);
    return json_is_number(value) && number >= least && number <= most &&
           number == (double)(int64_t)number;
}

static bool is_word(json_t *value, const char *word)
{
    return json_is_string(value) && strcasecmp(json_string_value(value), word) == 0;
}

/* Returns what the value should have been, or NULL once it is stored. */
static const char *read_value(json_t *value, enum kind kind, void *out)
{
    double number = json_number_value(value);
    if (kind == REAL) {
        if (!json_is_number(value) || fabs(number) > FLT_MAX)
            return "a number, without quotes";
        *(float *)out = (float)number;
    } else if (kind == INTEGER) {
        if (!is_whole(value, INT32_MIN, INT32_MAX))
            return "a whole number, without quotes";
        *(int32_t *)out = (int32_t)number;
    } else if (kind == COUNT) {
        if (!is_whole(value, 0, UINT32_MAX))
            return "a whole number from 0, without quotes";
        *(uint32_t *)out = (uint32_t)number;
    } else if (kind == SHAPE) {
        bool is_disc = is_word(value, shape_names[GPURTC_LAYER_DISC]) || is_word(value, "disk");
        if (!is_disc && !is_word(value, shape_names[GPURTC_LAYER_CYLINDER]))
            return "\"cylinder\" or \"disc\"";
        *(gpurtc_layer_shape *)out = is_disc ? GPURTC_LAYER_DISC : GPURTC_LAYER_CYLINDER;
    }
    return NULL;
}

static gpurtc_status check_keys(json_t *object, const struct member *members, const char *place,
                                gpurtc_error **error)
{
    const char *key;
    json_t *value;
    json_object_foreach(object, key, value)
    {
        const struct member *member = members;
        while (member->key && strcasecmp(member->key, key) != 0)
            member++;
        if (!member->key)
            return gpurtc_error_set(error, GPURTC_ERROR_FORMAT, EXAMPLE,
                                    "%s has the unknown key \"%s\"", place, key);
        if (!json_is_null(value) && find(object, key) != value)
            return gpurtc_error_set(error, GPURTC_ERROR_FORMAT, NULL, "%s has \"%s\" twice", place,
                                    member->key);
    }
    return GPURTC_OK;
}

static gpurtc_status read_object(json_t *object, const struct member *members, const char *place,
                                 void *out, gpurtc_error **error)
{
    if (!json_is_object(object))
        return gpurtc_error_set(error, GPURTC_ERROR_FORMAT, EXAMPLE, "%s must be an object", place);
    if (check_keys(object, members, place, error))
        return GPURTC_ERROR_FORMAT;
    for (const struct member *member = members; member->key; member++) {
        json_t *value = find(object, member->key);
        if (!value && member->need == REQUIRED)
            return gpurtc_error_set(error, GPURTC_ERROR_FORMAT, EXAMPLE, "%s lacks \"%s\"", place,
                                    member->key);
        const char *wanted =
            value ? read_value(value, member->kind, (char *)out + member->offset) : NULL;
        if (wanted)
            return gpurtc_error_set(error, GPURTC_ERROR_FORMAT, NULL, "\"%s\" of %s must be %s",
                                    member->key, place, wanted);
    }
    return GPURTC_OK;
}

static gpurtc_status read_list(json_t *root, const struct list *list, void *items, size_t *count,
                               gpurtc_error **error)
{
    json_t *array = find(root, list->key);
    *count = json_array_size(array);
    if ((array && !json_is_array(array)) || *count > list->limit)
        return gpurtc_error_set(error, GPURTC_ERROR_FORMAT, NULL,
                                "\"%s\" must be a list of at most %zu objects", list->key,
                                list->limit);
    for (size_t i = 0; i < *count; i++) {
        char place[32];
        snprintf(place, sizeof place, "%s[%zu]", list->key, i);
        if (read_object(json_array_get(array, i), list->members, place,
                        (char *)items + i * list->item_size, error))
            return GPURTC_ERROR_FORMAT;
    }
    return GPURTC_OK;
}

static gpurtc_status read_detector(json_t *root, struct owned_detector *owned, gpurtc_error **error)
{
    gpurtc_detector *detector = &owned->detector;
    json_t *version = find(root, "version"), *name = find(root, "name");
    if (version && !json_is_number(version))
        return gpurtc_error_set(error, GPURTC_ERROR_FORMAT, NULL,
                                "\"version\" must be a number, without quotes");
    if (version && json_number_value(version) != FORMAT_VERSION)
        return gpurtc_error_set(error, GPURTC_ERROR_FORMAT, "a later version needs a later release",
                                "\"version\" must be the number %d", FORMAT_VERSION);
    if (name && (!json_is_string(name) || json_string_length(name) >= MAX_NAME_SIZE))
        return gpurtc_error_set(error, GPURTC_ERROR_FORMAT, NULL,
                                "\"name\" must be text of under %d bytes", MAX_NAME_SIZE);
    snprintf(owned->name, sizeof owned->name, "%s", name ? json_string_value(name) : "unnamed");
    *detector = (gpurtc_detector){.size = sizeof *detector,
                                  .name = owned->name,
                                  .layers = owned->layers,
                                  .field = owned->field,
                                  .passes = owned->passes};
    if (read_object(root, detector_members, "the detector", detector, error) ||
        read_object(find(root, "beam_spot"), beam_members, "beam_spot", &detector->beam_spot,
                    error) ||
        read_list(root, &field_list, owned->field, &detector->field_count, error) ||
        read_list(root, &layer_list, owned->layers, &detector->layer_count, error) ||
        read_list(root, &pass_list, owned->passes, &detector->pass_count, error))
        return GPURTC_ERROR_FORMAT;
    return gpurtc_detector_check(detector, error);
}

static gpurtc_status parse(const char *path, const char *text, size_t size,
                           struct owned_detector *owned, gpurtc_error **error)
{
    if (memchr(text, 0, size))
        return gpurtc_error_set(error, GPURTC_ERROR_FORMAT, "save it as UTF-8",
                                "%s is UTF-16 or not text", path);
    size_t mark = strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    json_error_t syntax;
    json_t *root = json_loadb(text + mark, size - mark, JSON_REJECT_DUPLICATES, &syntax);
    if (!root)
        return gpurtc_error_set(error, GPURTC_ERROR_FORMAT,
                                "the file must be JSON in UTF-8, with no comments or final commas",
                                "%s:%d:%d: %s", path, syntax.line, syntax.column, syntax.text);
    gpurtc_error *inner = NULL;
    gpurtc_status status = read_detector(root, owned, &inner);
    if (status)
        gpurtc_error_set(error, status,
                         *gpurtc_error_remedy(inner) ? gpurtc_error_remedy(inner) : NULL, "%s: %s",
                         path, gpurtc_error_cause(inner));
    gpurtc_error_destroy(inner);
    json_decref(root);
    return status;
}

static gpurtc_status read_file(const char *path, struct owned_detector *owned, gpurtc_error **error)
{
    char *text = tool_need(calloc(MAX_FILE_SIZE + 1, 1));
    FILE *file = fopen(path, "re");
    size_t size = file ? fread(text, 1, MAX_FILE_SIZE, file) : 0;
    gpurtc_status status;
    if (!file || ferror(file))
        status = gpurtc_error_set(error, GPURTC_ERROR_NOT_FOUND,
                                  "give a JSON file, or a name that 'gpurtc-track detector' lists",
                                  "cannot read the detector %s: %s", path, strerror(errno));
    else if (size == MAX_FILE_SIZE)
        status = gpurtc_error_set(error, GPURTC_ERROR_LIMIT, EXAMPLE,
                                  "%s is too large for a detector file: the limit is 1 MiB", path);
    else
        status = parse(path, text, size, owned, error);
    if (file)
        fclose(file);
    free(text);
    return status;
}

gpurtc_status detector_open(const char *name_or_path, gpurtc_detector **detector,
                            gpurtc_error **error)
{
    struct owned_detector *owned = tool_need(calloc(1, sizeof *owned));
    const gpurtc_detector *builtin = gpurtc_detector_find(name_or_path);
    gpurtc_status status = GPURTC_OK;
    if (builtin)
        owned->detector = *builtin;
    else
        status = read_file(name_or_path, owned, error);
    if (status)
        free(owned);
    else
        *detector = &owned->detector;
    return status;
}

/* ---- Writing ---- */

/* The number with the fewest digits that reads back as `value`: 0.017, not 0.0170000009. */
static json_t *shortest_real(float value)
{
    char text[32];
    for (int digits = 1; digits <= FLT_DECIMAL_DIG; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        if ((float)strtod(text, NULL) == value)
            break;
    }
    return json_real(strtod(text, NULL));
}

static json_t *write_object(const struct member *members, const void *from)
{
    json_t *object = json_object();
    for (const struct member *member = members; member->key; member++) {
        const void *value = (const char *)from + member->offset;
        json_t *written = member->kind == REAL      ? shortest_real(*(const float *)value)
                          : member->kind == INTEGER ? json_integer(*(const int32_t *)value)
                          : member->kind == COUNT   ? json_integer(*(const uint32_t *)value)
                          : member->kind == SHAPE
                              ? json_string(shape_names[*(const gpurtc_layer_shape *)value])
                              : json_null();
        json_object_set_new(object, member->key, written);
    }
    return object;
}

static void write_list(json_t *root, const struct list *list, const void *items, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(
            array, write_object(list->members, (const char *)items + i * list->item_size));
    json_object_set_new(root, list->key, array);
}

json_t *detector_to_json(const gpurtc_detector *detector)
{
    json_t *root = write_object(detector_members, detector);
    json_object_set_new(root, "version", json_integer(FORMAT_VERSION));
    json_object_set_new(root, "name", tool_json_text(detector->name));
    json_object_set_new(root, "beam_spot", write_object(beam_members, &detector->beam_spot));
    write_list(root, &field_list, detector->field, detector->field_count);
    write_list(root, &layer_list, detector->layers, detector->layer_count);
    write_list(root, &pass_list, detector->passes, detector->pass_count);
    return root;
}
