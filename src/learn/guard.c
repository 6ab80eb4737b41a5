/* Running a variant in its kernel's place. */
#include "learn/state.h"

#include "base/log.h"
#include "base/stack.h"
#include "transform/facts.h"

#include <stdlib.h>
#include <string.h>

/* Memory that the application mapped itself counts as one allocation for each reserved range. */
static bool find_allocation(uint64_t address, uint64_t *start, size_t *size)
{
    unsigned wanted[] = {CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE};
    void *answers[] = {start, size};
    *size = 0;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): it is a device's address */
    return !cuda_learning.cuPointerGetAttributes(2, wanted, answers, (void *)address) && *size;
}

static bool fill_table(const struct learned_variant *variant, driver_function original,
                       driver_module own, const struct side_stream *side)
{
    size_t count = variant->variables.count, size = 0;
    if (!count)
        return true;
    driver_module module;
    driver_address table, *addresses = calloc(count, sizeof *addresses);
    bool is_filled = addresses && !cuda_learning.cuFuncGetModule(&module, original);
    for (size_t i = 0; is_filled && i < count; i++)
        is_filled =
            !cuda.common.module_variable(&addresses[i], &size, module, variant->variables.items[i]);
    is_filled = is_filled && !cuda.common.module_variable(&table, &size, own, VARIANT_TABLE) &&
                side_stream_copy(side, table, (void *)addresses, count * sizeof *addresses);
    free((void *)addresses);
    return is_filled;
}

/* A launch that asks for more shared memory than the original may have must fail as it would. */
static bool set_attributes(const struct learned_variant *variant, driver_function original,
                           driver_function function)
{
    int allowed = 0, wanted = (int)variant->facts.shared_bytes;
    if (cuda.common.function_attribute(&allowed, DRIVER_FUNCTION_DYNAMIC_SHARED, original) ||
        wanted > allowed)
        return false;
    return !cuda.cuFuncSetAttribute(function, DRIVER_FUNCTION_DYNAMIC_SHARED, wanted) &&
           !cuda.cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
                                    variant->carveout);
}

static bool is_for_this_model(const struct learned_variant *variant)
{
    char model[MODEL_SIZE];
    return learn_model(model) && strcmp(model, variant->kernel.model) == 0;
}

static void load(const struct learned_kernel *kernel, const struct learned_variant *variant,
                 struct binding *binding)
{
    struct side_stream side;
    driver_function original = side_stream_open(&side) ? learn_original(kernel) : NULL, function;
    bool is_loaded =
        original && !cuda.common.module_load(&binding->module, variant->code.data, 0, NULL, NULL) &&
        !cuda.common.module_function(&function, binding->module, kernel->symbol) &&
        fill_table(variant, original, binding->module, &side) &&
        set_attributes(variant, original, function);
    side_stream_close(&side);
    binding->function = is_loaded ? function : NULL;
}

static void log_load(const struct learned_variant *variant, bool is_loaded)
{
    if (is_loaded)
        log_info("%s runs a learned variant%s: %s", variant->name,
                 variant->is_exact ? "" : " within a tolerance", variant->summary);
    else
        log_warning("variant", "%s runs as it was built: the driver refused its learned variant",
                    variant->name);
}

static struct binding *find_binding(struct choice *choice, unsigned long long context)
{
    struct binding *binding = choice->bindings;
    while (binding && binding->context != context)
        binding = binding->next;
    return binding;
}

/* It logs without the lock, since the application's log callback may launch. */
static gpurtc_status add_binding(const struct learned_kernel *kernel, struct choice *choice,
                                 unsigned long long context)
{
    if (stack_is_short())
        return STACK_RECALL(add_binding, kernel, choice, context);
    bool serves = is_for_this_model(choice->variant);
    if (!learn_lock())
        return GPURTC_ERROR_UNSUPPORTED;
    struct arena *arena = &kernel->module->learning->variants.arena;
    struct binding *added =
        find_binding(choice, context) ? NULL : arena_array(arena, 1, sizeof *added);
    if (added) {
        added->next = choice->bindings;
        added->context = context;
        if (serves)
            load(kernel, choice->variant, added);
        choice->bindings = added;
    }
    learn_unlock();
    if (added && serves)
        log_load(choice->variant, added->function);
    return GPURTC_OK;
}

/* A context that was reset has another number, so what was loaded before is never used again. */
static struct binding *bind(const struct learned_kernel *kernel, struct choice *choice)
{
    unsigned long long context;
    if (cuda.cuCtxGetId(NULL, &context))
        return NULL;
    struct binding *binding = find_binding(choice, context);
    if (!binding && !add_binding(kernel, choice, context))
        binding = find_binding(choice, context);
    return binding;
}

/* A graph keeps the original, as the application may read or change its nodes. */
bool guard_launch(struct learned_kernel *kernel, const struct learned_launch *launch)
{
    const uint32_t *shape = launch->shape;
    for (struct choice *choice = kernel->choices; choice < kernel->choices + kernel->choice_count;
         choice++) {
        const struct facts *facts = &choice->variant->facts;
        if ((facts->count && !launch->arguments) ||
            !facts_hold(facts, shape, launch->arguments, find_allocation))
            continue;
        if (learn_is_captured(launch->stream))
            return false;
        struct binding *binding = bind(kernel, choice);
        driver_function function = binding ? binding->function : NULL;
        struct sizes own = regrouped(choice->variant->regrouping, shape, shape + SHAPE_BLOCK);
        if (function)
            return !cuda.common.launch(
                function, own.grid[0], own.grid[1], own.grid[2], own.block[0], own.block[1],
                own.block[2], shape[SHAPE_SHARED], launch->stream, launch->arguments, NULL);
    }
    return false;
}

void guard_unload(struct learned_kernel *kernel)
{
    unsigned long long context;
    if (!kernel->choice_count || cuda.cuCtxGetId(NULL, &context))
        return;
    for (size_t i = 0; i < kernel->choice_count; i++) {
        const struct binding *binding = find_binding(&kernel->choices[i], context);
        if (binding && binding->module)
            cuda.common.module_unload(binding->module);
    }
}
