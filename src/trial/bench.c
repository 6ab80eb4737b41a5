#include "trial/bench.h"

#include "base/list.h"
#include "vendor/cuda.h"

#include <stdlib.h>

enum {
    /* More would cost a block more to compare than folding saves. */
    CONSTANT_WORD_LIMIT = 48,
    BLOCK_LIMIT = 32, /* on a multiprocessor */
    OWN_CHECKS = 2,
    QUICK_TIMINGS = 5,
    CAREFUL_TIMINGS = 15
};

/* How long the kernel may run for a candidate's timings. */
#define QUICK_SECONDS 0.01
#define CAREFUL_SECONDS 0.1

static void set_attributes(struct bench *bench, driver_function function, int carveout)
{
    struct visit *visit = &bench->rig->visit;
    VISIT_OWN(visit, cuda, cuFuncSetAttribute, function, DRIVER_FUNCTION_DYNAMIC_SHARED,
              (int)bench->replays[0].capture->words[SHAPE_SHARED]);
    VISIT_OWN(visit, cuda, cuFuncSetAttribute, function,
              CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, carveout);
}

/* The replay that is timed comes last, so that the variables are then its own. */
static enum likeness check(struct bench *bench, struct runner runner)
{
    enum likeness worst = LIKENESS_EQUAL;
    for (size_t i = bench->replay_count; i-- > 0 && worst >= LIKENESS_CLOSE;) {
        enum likeness likeness = replay_check(&bench->replays[i], runner, bench->tolerance);
        worst = likeness < worst ? likeness : worst;
    }
    return worst;
}

static const char *check_original(struct bench *bench)
{
    bool has_output = false;
    set_attributes(bench, bench->original.function, bench->replays[0].capture->carveout);
    for (size_t i = 0; i < bench->replay_count; i++) {
        replay_expect(&bench->replays[i], bench->original);
        has_output |= bench->replays[i].has_output;
    }
    if (!has_output)
        return "it changed no memory, so there is nothing to compare";
    bench->own_likeness = LIKENESS_EQUAL;
    for (int i = 0; i < OWN_CHECKS && bench->own_likeness == LIKENESS_EQUAL; i++)
        bench->own_likeness = check(bench, bench->original);
    const struct ptx_kernel *kernel = bench->goals->kernel;
    if (bench->own_likeness < LIKENESS_CLOSE && !kernel->stores_floats && !kernel->stores_doubles)
        return "its own output varies from run to run, and is not floats";
    if (bench->own_likeness < LIKENESS_CLOSE)
        return bench->tolerance.relative > 0
                   ? "its own output varies by more than the tolerance"
                   : "its own output varies from run to run, so it needs --tolerance";
    bench->original_seconds = replay_time(bench->replays, bench->original);
    return NULL;
}

static const char *add_replay(struct bench *bench, const struct capture *capture)
{
    struct replay *replay = &bench->replays[bench->replay_count++];
    *replay = (struct replay){bench->rig, capture, .has_output = false};
    return replay_open(replay, bench->goals, bench->folder, bench->module);
}

const char *bench_open(struct bench *bench, const struct goal *goal)
{
    const char *obstacle = NULL;
    for (size_t i = 0; i < goal->capture_count && !obstacle; i++)
        obstacle = add_replay(bench, goal->captures[i]);
    return obstacle ? obstacle : check_original(bench);
}

void bench_close(struct bench *bench)
{
    while (bench->replay_count)
        replay_close(&bench->replays[--bench->replay_count]);
}

/* ---- Constants ---- */

/* False for half of a pointer, which is another in each run. */
static bool read_word(struct replay *replay, const char *variable, uint32_t offset, uint32_t *value)
{
    const struct capture *capture = replay->capture;
    struct rig *rig = replay->rig;
    for (size_t i = 0; i < capture->region_count; i++) {
        const struct region *region = &capture->regions[i];
        uint32_t pair[2] = {0};
        size_t start = offset - offset % sizeof pair;
        if (strcmp(region->variable, variable) != 0 || offset + sizeof *value > region->size)
            continue;
        rig->visit.driver->copy(&rig->visit, pair, replay->copies[i].before + start,
                                start + sizeof pair <= region->size ? sizeof pair : sizeof *pair,
                                rig->stream);
        VISIT(&rig->visit, stream_wait, rig->stream);
        *value = pair[(offset - start) / sizeof *value];
        return !snapshot_is_pointer(pair[0] | (uint64_t)pair[1] << 32);
    }
    return false;
}

struct constant_words bench_read_constants(struct bench *bench)
{
    const struct ptx_kernel *kernel = bench->goals->kernel;
    struct constant_words loaded = ptx_list_constants(kernel), steady = {0};
    for (size_t i = 0; i < loaded.count && steady.count < CONSTANT_WORD_LIMIT; i++) {
        struct constant_word word = loaded.items[i];
        const char *variable = kernel->variables.items[word.variable];
        bool is_steady = read_word(bench->replays, variable, word.offset, &word.value);
        for (size_t n = 1; is_steady && n < bench->replay_count; n++) {
            uint32_t other;
            is_steady =
                read_word(&bench->replays[n], variable, word.offset, &other) && other == word.value;
        }
        if (is_steady)
            LIST_ADD(kernel->arena, steady.items, steady.count, word);
    }
    return steady;
}

/* ---- Candidates ---- */

static void fill_table(struct bench *bench, driver_module module)
{
    struct visit *visit = &bench->rig->visit;
    const struct strings *variables = &bench->goals->kernel->variables;
    driver_address table = NULL, address = NULL;
    size_t size;
    if (variables->count)
        VISIT(visit, module_variable, &table, &size, module, VARIANT_TABLE);
    for (size_t i = 0; i < variables->count && !visit->result; i++) {
        VISIT(visit, module_variable, &address, &size, bench->module, variables->items[i]);
        visit->driver->copy(visit, (char *)table + i * sizeof address, (void *)&address,
                            sizeof address, bench->rig->stream);
    }
}

static void describe(struct bench *bench, driver_function function, struct candidate *candidate)
{
    struct visit *visit = &bench->rig->visit;
    const struct facts *facts = &candidate->recipe.facts;
    const struct sizes sizes = recipe_sizes(&candidate->recipe);
    int threads = (int)(sizes.block[0] * sizes.block[1] * sizes.block[2]);
    int registers = 0, shared = 0, blocks = 0, resident = 0;
    VISIT(visit, function_attribute, &registers, DRIVER_FUNCTION_REGISTERS, function);
    VISIT(visit, function_attribute, &shared, DRIVER_FUNCTION_SHARED, function);
    VISIT(visit, occupancy, &blocks, function, threads, facts->shared_bytes);
    VISIT(visit, device_attribute, &resident, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR,
          (int)bench->rig->device->info.index);
    int warp = (int)bench->rig->device->info.wavefront_size;
    int most = resident / ((threads + warp - 1) / warp * warp);
    candidate->registers = (uint32_t)registers;
    candidate->shared_bytes = (uint32_t)shared;
    candidate->blocks = (uint32_t)blocks;
    candidate->most_blocks = (uint32_t)(most < BLOCK_LIMIT ? most : BLOCK_LIMIT);
}

static int compare_reals(const void *first, const void *second)
{
    double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

/* The two take turns, so that the clock's drift touches both. A long kernel's time is steady,
 * so the one from its check will do at first. */
static double time_gain(struct bench *bench, struct runner runner, bool is_careful)
{
    double fitting = (is_careful ? CAREFUL_SECONDS : QUICK_SECONDS) / bench->original_seconds;
    size_t count = is_careful ? CAREFUL_TIMINGS : QUICK_TIMINGS;
    if (fitting < (double)count)
        count = (size_t)fitting | 1;
    if (count == 1 && !is_careful)
        return bench->original_seconds / bench->replays[0].seconds;
    double gains[CAREFUL_TIMINGS];
    for (size_t i = 0; i < count; i++) {
        double own = replay_time(bench->replays, bench->original);
        gains[i] = own / replay_time(bench->replays, runner);
    }
    qsort(gains, count, sizeof *gains, compare_reals);
    return gains[count / 2];
}

/* Returns its module, or NULL if the driver refuses it. */
static driver_module load(struct bench *bench, const struct candidate *candidate,
                          struct runner *runner)
{
    struct visit *visit = &bench->rig->visit;
    driver_module module = NULL;
    if (visit->result || cuda.common.module_load(&module, candidate->code.data, 0, NULL, NULL))
        return NULL;
    *runner = (struct runner){.regrouping = candidate->recipe.regrouping};
    VISIT(visit, module_function, &runner->function, module, bench->goals->profile->kernel.symbol);
    fill_table(bench, module);
    set_attributes(bench, runner->function, candidate->carveout);
    return module;
}

void bench_measure(struct bench *bench, struct candidate *candidate, bool is_careful)
{
    struct visit *visit = &bench->rig->visit;
    struct runner runner;
    driver_module module = load(bench, candidate, &runner);
    candidate->likeness = LIKENESS_UNKNOWN;
    candidate->gain = 0;
    if (!module)
        return;
    describe(bench, runner.function, candidate);
    enum likeness likeness = candidate->blocks ? check(bench, runner) : LIKENESS_UNKNOWN;
    candidate->likeness = likeness < bench->own_likeness ? likeness : bench->own_likeness;
    if (candidate->likeness >= LIKENESS_CLOSE)
        candidate->gain = time_gain(bench, runner, is_careful);
    VISIT(visit, module_unload, module);
    if (visit->result)
        candidate->likeness = LIKENESS_UNKNOWN;
}

enum likeness bench_confirm(struct bench *bench, const struct candidate *candidate,
                            const struct capture *capture)
{
    struct runner runner;
    enum likeness likeness = LIKENESS_UNKNOWN;
    driver_module module = add_replay(bench, capture) ? NULL : load(bench, candidate, &runner);
    if (module) {
        replay_expect(bench->replays, bench->original);
        likeness = check(bench, runner);
        VISIT(&bench->rig->visit, module_unload, module);
    }
    bench_close(bench);
    return likeness;
}
