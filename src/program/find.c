/* From a kernel's name to the unit that has it. */
#include "program/kernel.h"

#include "base/log.h"
#include "base/stack.h"
#include "request/form.h"
#include "request/symbol.h"

#include <string.h>

enum {
    NAMES_IN_A_MESSAGE = 12
};

/* With the lock. Leaves `*kernel` NULL if the unit has none of that name. */
static gpurtc_status take_kernel(struct family *family, struct unit *unit, const char *name,
                                 gpurtc_kernel **kernel, gpurtc_error **error)
{
    const struct binary_outline *binary = &unit->outline;
    size_t found = binary->kernel_count;
    for (size_t i = 0; i < binary->kernel_count; i++) {
        if (strcmp(binary->kernels[i].symbol, name) == 0) {
            found = i;
            break;
        }
        if (strcmp(binary->kernels[i].name, name) != 0)
            continue;
        if (found < i && strcmp(binary->kernels[found].symbol, binary->kernels[i].symbol) != 0) {
            error_set(error, GPURTC_ERROR_ARGUMENT, "%s has several kernels named %s",
                      family->bundle.name, name);
            error_remedy(error, "ask for one by its symbol, such as %s or %s",
                         binary->kernels[found].symbol, binary->kernels[i].symbol);
            return GPURTC_ERROR_ARGUMENT;
        }
        found = i;
    }
    if (found == binary->kernel_count)
        return GPURTC_OK;
    gpurtc_status status = GPURTC_OK;
    if (!unit->kernels[found])
        status = kernel_create(family, unit, &binary->kernels[found], &unit->kernels[found], error);
    *kernel = unit->kernels[found];
    return status;
}

/* The piece that was planned to hold the kernel, or `piece_count`. */
static size_t planned_piece(const struct planner *planner, const char *name, uint32_t part)
{
    if (!strchr(name, '<') || planner_lists(planner, name))
        return part == BUNDLE_NONE ? planner->piece_count : part;
    size_t piece = 0;
    while (piece < planner->piece_count &&
           !strings_contain(&planner->pieces[piece].instances, name))
        piece++;
    return piece;
}

/* Leaves `*unit` NULL after loading everything, if the bundle does not say where the name is: it
 * may be a symbol. */
static gpurtc_status load_holder(gpurtc_program *program, const char *name, struct unit **unit,
                                 gpurtc_error **error)
{
    const struct planner *planner = &program->family->planner;
    const struct bundle_kernel *listed = planner_kernel(planner, name);
    bool is_instance = strchr(name, '<');
    if (listed && listed->is_template && !is_instance) {
        error_set(error, GPURTC_ERROR_ARGUMENT, "%s is a template", name);
        error_remedy(error, "give its arguments, as in %s<float>", name);
        return GPURTC_ERROR_ARGUMENT;
    }
    uint32_t part = planner_part(planner, name);
    size_t piece = planned_piece(planner, name, part);
    if (piece < planner->piece_count)
        return program_load_piece(program, piece, unit, error);
    if (listed && planner->bundle->form == FORM_IR)
        return form_refuse_instance(planner->bundle, name, error);
    if (part != BUNDLE_NONE && planner->bundle->form != FORM_IR)
        return program_load_instance(program, part, name, unit, error);
    return program_load_all(program, error);
}

static gpurtc_status fail_not_found(gpurtc_program *program, const char *name, gpurtc_error **error)
{
    const struct planner *planner = &program->family->planner;
    if (planner->bundle->form == FORM_IR && strchr(name, '<'))
        return form_refuse_instance(planner->bundle, name, error);
    if (planner_kernel(planner, name))
        return FAIL(error, GPURTC_ERROR_NOT_FOUND,
                    "the preprocessor leaves the kernel %s out of %s for %s", name,
                    planner->bundle->name, planner->aim.target.name);
    struct bytes names = {0};
    const char *other;
    for (size_t i = 0; i <= NAMES_IN_A_MESSAGE && (other = program_kernel_name(program, i)); i++)
        bytes_format(&names, "%s%s", i ? ", " : "", i < NAMES_IN_A_MESSAGE ? other : "and more");
    error_set(error, GPURTC_ERROR_NOT_FOUND, "%s has no kernel named %s", planner->bundle->name,
              name);
    if (names.size)
        error_remedy(error, "it has %s", bytes_text(&names));
    bytes_free(&names);
    return GPURTC_ERROR_NOT_FOUND;
}

/* Whether the name is the last part of a kernel's, as the symbol of an `extern "C"` kernel is. */
static bool ends_a_kernels_name(const struct bundle *bundle, const char *name)
{
    for (size_t i = 0; i < bundle->kernel_count; i++) {
        const char *colon = strrchr(bundle->kernels[i].name, ':');
        if (colon && strcmp(colon + 1, name) == 0)
            return true;
    }
    return false;
}

/* Whether the bundle lists its kernels, and the name can be none of them and no symbol. */
static bool is_unknown(const struct planner *planner, const char *name)
{
    const struct bundle *bundle = planner->bundle;
    bool may_be_symbol = strncmp(name, "_Z", 2) == 0 || ends_a_kernels_name(bundle, name);
    /* That form lists only the templates that its code launches. */
    bool may_be_unlisted = bundle->form == FORM_PREPROCESSED && strchr(name, '<');
    return bundle->is_reflected && !planner_kernel(planner, name) && !may_be_symbol &&
           !may_be_unlisted;
}

static gpurtc_status find_anew(gpurtc_program *program, struct view spelling, const char *name,
                               gpurtc_kernel **kernel, gpurtc_error **error)
{
    struct family *family = program->family;
    struct unit *holder = NULL;
    gpurtc_error *problem = NULL;
    gpurtc_status status = load_holder(program, name, &holder, &problem);
    /* The search for a mistyped name loads other kernels, whose constants may have no value yet. */
    if (status == GPURTC_ERROR_ARGUMENT && is_unknown(&family->planner, name)) {
        gpurtc_error_destroy(problem);
        return fail_not_found(program, name, error);
    }
    if (status)
        return error_pass(error, problem);
    gpurtc_kernel *found = NULL;
    pthread_mutex_lock(&family->lock);
    if (holder)
        status = take_kernel(family, holder, name, &found, error);
    for (size_t i = 0; i < program_unit_count(program) && !found && !status; i++)
        if ((holder = program_ready_unit(program, i)))
            status = take_kernel(family, holder, name, &found, error);
    if (found && !index_find(&program->kernels, spelling))
        index_add(&program->kernels, &family->arena, spelling, found);
    pthread_mutex_unlock(&family->lock);
    if (!status && !found)
        return fail_not_found(program, name, error);
    if (!status)
        *kernel = found;
    return status;
}

static bool supplement_has(const struct bundle *payload, struct arena *arena, const char *name)
{
    const char *respelled = symbol_respell(arena, name);
    for (size_t i = 0; i < payload->kernel_count; i++) {
        const struct bundle_kernel *kernel = &payload->kernels[i];
        bool is_named = strcmp(kernel->name, respelled) == 0 || strcmp(kernel->symbol, name) == 0;
        if (is_named && !kernel->is_template)
            return true;
    }
    return false;
}

static gpurtc_status find_in_supplement(gpurtc_program *program, const struct bundle *payload,
                                        struct view spelling, gpurtc_kernel **kernel,
                                        gpurtc_error **error)
{
    struct family *family = program->family;
    gpurtc_program *supplement;
    gpurtc_status status = program_load_supplement(family, payload, &supplement, error);
    if (!status)
        status = program_find_kernel(supplement, spelling.data, kernel, error);
    pthread_mutex_lock(&family->lock);
    if (!status && !index_find(&program->kernels, spelling))
        index_add(&program->kernels, &family->arena, spelling, *kernel);
    pthread_mutex_unlock(&family->lock);
    return status;
}

/* The source may make an instance that the supplement cannot give, as when the program sets a macro
 * or the node has no linker. */
static gpurtc_status find_in_either(gpurtc_program *program, const struct bundle *payload,
                                    struct view spelling, const char *name, gpurtc_kernel **kernel,
                                    gpurtc_error **error)
{
    gpurtc_error *problem = NULL;
    if (!find_in_supplement(program, payload, spelling, kernel, &problem))
        return GPURTC_OK;
    if (!planner_kernel(&program->family->planner, name) ||
        find_anew(program, spelling, name, kernel, NULL))
        return error_pass(error, problem);
    log_info("%s is compiled from its source: %s", name, gpurtc_error_cause(problem));
    gpurtc_error_destroy(problem);
    return GPURTC_OK;
}

gpurtc_status program_find_kernel(gpurtc_program *program, const char *name, gpurtc_kernel **kernel,
                                  gpurtc_error **error)
{
    struct view spelling = {name, strlen(name)};
    gpurtc_kernel *known = index_find(&program->kernels, spelling);
    if (known) {
        *kernel = known;
        return GPURTC_OK;
    }
    if (stack_is_short())
        return STACK_RECALL(program_find_kernel, program, name, kernel, error);
    const struct planner *planner = &program->family->planner;
    struct arena arena = {0};
    const char *normal = planner_name(planner, &arena, name);
    const struct bundle *payload = form_supplement(planner->bundle, &planner->aim.target);
    bool is_supplements = payload && !strings_contain(&planner->instances, normal) &&
                          supplement_has(payload, &arena, normal);
    gpurtc_status status = GPURTC_OK;
    if (arena.failed)
        status = FAIL_MEMORY(error);
    else if (is_supplements)
        status = find_in_either(program, payload, spelling, normal, kernel, error);
    else
        status = find_anew(program, spelling, normal, kernel, error);
    arena_free(&arena);
    return status;
}

static void list_names(struct family *family, const struct unit *only_unit)
{
    const struct bundle *bundle = family->planner.bundle;
    for (size_t i = 0; only_unit && i < only_unit->outline.kernel_count; i++)
        if (!strchr(only_unit->outline.kernels[i].name, '<'))
            strings_add(&family->arena, &family->names, only_unit->outline.kernels[i].name);
    for (size_t i = 0; i < bundle->kernel_count; i++)
        if (!bundle->kernels[i].is_template)
            strings_add(&family->arena, &family->names, bundle->kernels[i].name);
    for (size_t i = 0; i < family->planner.instances.count; i++)
        strings_add(&family->arena, &family->names, family->planner.instances.items[i]);
    const struct bundle *payload = form_supplement(bundle, &family->planner.aim.target);
    for (size_t i = 0; payload && i < payload->kernel_count; i++)
        if (!payload->kernels[i].is_template)
            strings_add(&family->arena, &family->names, payload->kernels[i].name);
}

const char *program_kernel_name(gpurtc_program *program, size_t index)
{
    struct family *family = program->family;
    /* Only the compiler can tell the kernels of a source that was given at run time. */
    struct unit *only_unit = NULL;
    if (!family->planner.bundle->is_reflected &&
        (!family->planner.piece_count || program_load_piece(program, 0, &only_unit, NULL)))
        return NULL;
    pthread_mutex_lock(&family->lock);
    if (!family->names.count)
        list_names(family, only_unit);
    const char *name = index < family->names.count ? family->names.items[index] : NULL;
    pthread_mutex_unlock(&family->lock);
    return name;
}
