#include "program/variable.h"

#include <stdlib.h>
#include <string.h>

struct shadow {
    struct shadow *next;
    const char *name;
    struct bytes value;
    struct bytes is_written; /* 1 or 0 for each byte of the value */
};

static const struct binary_variable *find_in(const struct unit *unit, const char *name)
{
    const struct binary_outline *binary = &unit->outline;
    for (size_t i = 0; i < binary->variable_count; i++)
        if (!strcmp(binary->variables[i].name, name) || !strcmp(binary->variables[i].symbol, name))
            return &binary->variables[i];
    return NULL;
}

bool variable_is_vendors(const struct binary_variable *variable)
{
    static const char *const marks[] = {"cuda::", "cub::",     "thrust::", "cooperative_groups::",
                                        "$str",   "__unnamed", "__cudart", "__hip_"};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (strstr(variable->name, marks[i]))
            return true;
    return false;
}

/* A constant may set a variable's size, which then differs between specialisations. */
enum fit {
    FIT_OR_FAIL,
    FIT_WHAT_CAN
};

/* Writes `from`, or else reads into `to`. */
static gpurtc_status transfer(gpurtc_device *device, const struct unit *unit,
                              const struct binary_variable *variable, size_t offset,
                              struct view from, void *to, enum fit fit, gpurtc_error **error)
{
    void *address;
    size_t size;
    gpurtc_status status = device->runtime->module_variable(device, unit->module, variable->symbol,
                                                            &address, &size, error);
    if (status)
        return status;
    if (fit == FIT_WHAT_CAN && offset >= size)
        return GPURTC_OK;
    if (fit == FIT_WHAT_CAN && from.size > size - offset)
        from.size = size - offset;
    if (offset > size || from.size > size - offset)
        return FAIL(error, GPURTC_ERROR_ARGUMENT,
                    "%zu bytes at offset %zu do not fit the variable %s, which has %zu", from.size,
                    offset, variable->name, size);
    gpurtc_buffer *buffer = NULL;
    status = gpurtc_buffer_adopt(device, address, size, &buffer, error);
    if (!status)
        status = from.data ? gpurtc_buffer_write(buffer, offset, from.data, from.size, NULL, error)
                           : gpurtc_buffer_read(buffer, offset, to, from.size, NULL, error);
    gpurtc_buffer_destroy(buffer);
    return status;
}

static gpurtc_status replay(gpurtc_device *device, const struct unit *unit,
                            const struct shadow *shadow, gpurtc_error **error)
{
    const struct binary_variable *variable = find_in(unit, shadow->name);
    const char *marks = shadow->is_written.data;
    size_t size = shadow->is_written.size;
    gpurtc_status status = GPURTC_OK;
    for (size_t start = 0; variable && start < size && !status;) {
        size_t length = strnlen(marks + start, size - start);
        if (length)
            status = transfer(device, unit, variable, start,
                              (struct view){shadow->value.data + start, length}, NULL, FIT_WHAT_CAN,
                              error);
        start += length + 1;
    }
    return status;
}

gpurtc_status shadows_replay(struct family *family, const struct unit *unit, gpurtc_error **error)
{
    gpurtc_status status = GPURTC_OK;
    for (const struct shadow *shadow = family->shadows; shadow && !status; shadow = shadow->next)
        status = replay(family->device, unit, shadow, error);
    return status;
}

void shadows_free(struct shadow *shadows)
{
    for (; shadows; shadows = shadows->next) {
        bytes_free(&shadows->value);
        bytes_free(&shadows->is_written);
    }
}

static bool reach(struct bytes *bytes, size_t end)
{
    size_t more = end > bytes->size ? end - bytes->size : 0;
    void *added = bytes_extend(bytes, more);
    return added && memset(added, 0, more);
}

static gpurtc_status remember(struct family *family, const char *name, size_t offset,
                              struct view data, gpurtc_error **error)
{
    struct shadow *shadow = family->shadows;
    while (shadow && strcmp(shadow->name, name) != 0)
        shadow = shadow->next;
    if (!shadow && (shadow = arena_array(&family->arena, 1, sizeof *shadow))) {
        *shadow = (struct shadow){.next = family->shadows, .name = name};
        family->shadows = shadow;
    }
    size_t end = offset + data.size;
    if (!shadow || !reach(&shadow->value, end) || !reach(&shadow->is_written, end))
        return FAIL_MEMORY(error);
    memcpy(shadow->value.data + offset, data.data, data.size);
    memset(shadow->is_written.data + offset, 1, data.size);
    return GPURTC_OK;
}

static struct unit *loaded_holder(gpurtc_program *program, const char *name)
{
    struct unit *unit = NULL;
    pthread_mutex_lock(&program->family->lock);
    for (size_t i = 0; i < program_unit_count(program) && !(unit && find_in(unit, name)); i++)
        unit = program_ready_unit(program, i);
    pthread_mutex_unlock(&program->family->lock);
    return unit && find_in(unit, name) ? unit : NULL;
}

static bool may_hold(const struct planner *planner, size_t piece, const char *name)
{
    const struct indices *held = &planner->parts[planner->pieces[piece].part].variables;
    for (size_t i = 0; i < held->count; i++)
        if (strcmp(planner->bundle->variables[held->items[i]].name, name) == 0)
            return true;
    return !planner->bundle->is_reflected;
}

static gpurtc_status load_holder(gpurtc_program *program, const char *name, struct unit **unit,
                                 gpurtc_error **error)
{
    const struct planner *planner = &program->family->planner;
    if (planner->aim.target.backend == GPURTC_BACKEND_OPENCL) {
        error_set(error, GPURTC_ERROR_UNSUPPORTED, "OpenCL cannot reach the variable %s", name);
        error_remedy(error, "pass a buffer as an argument, or use GPURTC_CONSTANT");
        return GPURTC_ERROR_UNSUPPORTED;
    }
    *unit = loaded_holder(program, name);
    /* From the end, where the pieces that hold instances are: those have to be built anyway. */
    for (size_t piece = planner->piece_count; !*unit && piece-- > 0;) {
        gpurtc_status status = GPURTC_OK;
        if (may_hold(planner, piece, name))
            status = program_load_piece(program, piece, unit, error);
        if (status)
            return status;
        if (*unit && !find_in(*unit, name))
            *unit = NULL;
    }
    if (!*unit)
        return FAIL(error, GPURTC_ERROR_NOT_FOUND,
                    "%s has no __device__ or __constant__ variable named %s", planner->bundle->name,
                    name);
    return GPURTC_OK;
}

gpurtc_status variable_write(gpurtc_program *program, const char *name, size_t offset,
                             struct view data, gpurtc_error **error)
{
    struct family *family = program->family;
    struct unit *holder;
    gpurtc_status status = load_holder(program, name, &holder, error);
    if (status)
        return status;
    pthread_mutex_lock(&family->lock);
    status = transfer(family->device, holder, find_in(holder, name), offset, data, NULL,
                      FIT_OR_FAIL, error);
    for (const struct unit *unit = family->units; unit && !status; unit = unit->next) {
        const struct binary_variable *variable =
            unit != holder && unit->state == UNIT_READY ? find_in(unit, name) : NULL;
        if (variable)
            status =
                transfer(family->device, unit, variable, offset, data, NULL, FIT_WHAT_CAN, error);
    }
    if (!status)
        status = remember(family, find_in(holder, name)->name, offset, data, error);
    pthread_mutex_unlock(&family->lock);
    return status;
}

gpurtc_status variable_read(gpurtc_program *program, const char *name, size_t offset, void *host,
                            size_t size, gpurtc_error **error)
{
    struct unit *holder;
    gpurtc_status status = load_holder(program, name, &holder, error);
    if (status)
        return status;
    return transfer(program->family->device, holder, find_in(holder, name), offset,
                    (struct view){NULL, size}, host, FIT_OR_FAIL, error);
}
