/* Four rounds: what to fold, regrouping blocks, ptxas's options, and the carve-out. Each starts
 * from the best so far, and the winner is measured once more, since the best of many timings
 * flatters. */
#include "trial/search.h"

#include <string.h>

enum {
    ROUND_LIMIT = 20,
    MOST_MERGED = 8,
    MOST_REPACKED = 512,
    /* Fewer leave a large GPU's multiprocessors idle. */
    LEAST_BLOCKS = 100,
    WARP = 32,
    /* With more blocks than a large GPU holds, single warps would leave it half empty. */
    MANY_BLOCKS = 4000
};

/* To be kept at all, and to displace an earlier candidate, which takes less for granted. */
#define LEAST_GAIN 1.02
#define LEAST_STEP 1.015
/* Results that are only close must pay more. */
#define INEXACT_STEP 1.03

static const char *const ptxas_options[] = {"--register-usage-level=10", "--register-usage-level=0",
                                            "-dlcm=cg"};
static const int32_t carveouts[] = {0, 50, 100};

struct round {
    struct candidate items[ROUND_LIMIT];
    size_t count;
};

struct progress {
    const struct search *search;
    struct candidate best;
    struct candidate rival; /* the best that is lifted if that is not, and the other way round */
    bool has_built, has_lifted, has_differed, has_run_out;
};

static struct variant_recipe *add_recipe(struct round *round, const struct search *search,
                                         struct facts facts, enum lifting lifting,
                                         bool folds_constants)
{
    struct variant_recipe recipe = {facts, .lifting = lifting};
    if (folds_constants)
        recipe.constants = search->constants;
    round->items[round->count] = (struct candidate){recipe, .carveout = search->carveout};
    return &round->items[round->count++].recipe;
}

static struct round list_recipes(const struct search *search)
{
    const struct goal *goal = search->goal;
    struct round round = {.count = 0};
    add_recipe(&round, search, goal->sizes, LIFT_NOTHING, false);
    for (int lifting = LIFT_NOTHING; lifting <= LIFT_FLOATS; lifting++)
        add_recipe(&round, search, goal->facts, (enum lifting)lifting, false);
    for (int lifting = LIFT_NOTHING; goal->apart.items && lifting <= LIFT_FLOATS; lifting++)
        add_recipe(&round, search, goal->apart, (enum lifting)lifting, false);
    struct facts most = goal->apart.items ? goal->apart : goal->facts;
    for (int lifting = LIFT_NOTHING; search->constants.count && lifting <= LIFT_FLOATS; lifting++)
        add_recipe(&round, search, most, (enum lifting)lifting, true);
    unsigned sums = search->sums & (search->has_tolerance ? ~0U : SUMS_OF_INTEGERS);
    if (sums)
        add_recipe(&round, search, most, LIFT_INTEGERS, false)->joined_sums = sums;
    if (!search->has_tolerance)
        return round;
    add_recipe(&round, search, most, LIFT_RECIPROCALS, true);
    for (int lifting = LIFT_FLOATS; lifting <= LIFT_RECIPROCALS; lifting++)
        add_recipe(&round, search, most, (enum lifting)lifting, true)->approximates = true;
    return round;
}

static struct candidate *add_like(struct round *round, const struct candidate *best)
{
    struct candidate *added = &round->items[round->count++];
    *added = (struct candidate){best->recipe, best->option, best->carveout, .code = {0}};
    return added;
}

/* At least, if some of the grid's sizes are unknown. */
static uint64_t count_blocks(const uint32_t grid[3])
{
    return (uint64_t)(grid[0] ? grid[0] : 1) * (grid[1] ? grid[1] : 1) * (grid[2] ? grid[2] : 1);
}

/* On the longest axis whose size is known. */
static void add_mergings(struct round *round, const struct search *search,
                         const struct candidate *base)
{
    const uint32_t *grid = base->recipe.facts.grid;
    uint32_t longest = 0;
    for (uint32_t axis = 0; axis < 3; axis++)
        longest = grid[axis] > grid[longest] ? axis : longest;
    for (uint32_t count = 2; count <= MOST_MERGED; count *= 2)
        if (count <= search->merge_limit && count <= grid[longest] &&
            count_blocks(grid) / count >= LEAST_BLOCKS)
            add_like(round, base)->recipe.regrouping =
                (struct regrouping){longest, .merged = count};
}

static void add_repackings(struct round *round, const struct search *search,
                           const struct candidate *base)
{
    const uint32_t *grid = base->recipe.facts.grid, *block = base->recipe.facts.block;
    uint64_t own = (uint64_t)block[0] * block[1] * block[2];
    if (!grid[0] || grid[0] * own > INT32_MAX ||
        search->repack_limit < (own % WARP ? REPACK_THREADS : REPACK_WARPS))
        return;
    for (uint32_t threads = WARP; threads <= MOST_REPACKED; threads *= 2) {
        uint64_t blocks = count_blocks(grid) * own / threads;
        bool suits = threads < own ? threads > WARP || blocks <= MANY_BLOCKS
                                   : threads > own && blocks >= LEAST_BLOCKS;
        if (suits && threads <= grid[0] * own)
            add_like(round, base)->recipe.regrouping.threads = threads;
    }
    if (search->repack_limit == REPACK_THREADS && block[0] > 1 && block[1] > 1) {
        struct variant_recipe *recipe = &add_like(round, base)->recipe;
        recipe->regrouping.threads = (uint32_t)own;
        recipe->transposes = true;
    }
}

static struct round list_regroupings(const struct progress *progress)
{
    const struct search *search = progress->search;
    struct candidate base = progress->best;
    const struct goal *goal = search->goal;
    struct round round = {.count = 0};
    if (!base.recipe.facts.grid[0])
        base.recipe.facts = goal->facts;
    add_repackings(&round, search, &base);
    if (!progress->has_lifted)
        return round;
    /* Lifted, merged copies share their arithmetic. */
    if (base.recipe.lifting == LIFT_NOTHING)
        base.recipe.lifting = LIFT_INTEGERS;
    base.recipe.facts = goal->facts;
    add_mergings(&round, search, &base);
    base.recipe.facts = goal->apart;
    if (goal->apart.items)
        add_mergings(&round, search, &base);
    return round;
}

/* One block lets ptxas take all the registers that it likes. */
static void add_budgets(struct round *round, const struct candidate *base)
{
    uint32_t now = base->blocks, last = 0;
    uint32_t budgets[] = {1, now * 3 / 4, now, now + 1, now * 3 / 2, now * 2};
    for (size_t i = 0; i < COUNT_OF(budgets); i++) {
        uint32_t blocks = budgets[i] < base->most_blocks ? budgets[i] : base->most_blocks;
        if (blocks > last)
            add_like(round, base)->recipe.min_blocks = last = blocks;
    }
    add_like(round, base)->recipe.hides_block = true;
}

/* A recipe may have lost only by the registers that ptxas gave it, so the rival gets a turn too. */
static struct round list_options(const struct progress *progress)
{
    struct round round = {.count = 0};
    add_budgets(&round, &progress->best);
    if (progress->rival.code.size && progress->rival.code.data != progress->best.code.data)
        add_budgets(&round, &progress->rival);
    for (size_t i = 0; i < COUNT_OF(ptxas_options); i++)
        add_like(&round, &progress->best)->option = ptxas_options[i];
    return round;
}

static struct round list_carveouts(const struct candidate *best)
{
    struct round round = {.count = 0};
    bool uses_shared = best->shared_bytes || best->recipe.facts.shared_bytes;
    for (size_t i = 0; uses_shared && i < COUNT_OF(carveouts); i++) {
        round.items[round.count] = *best;
        round.items[round.count++].carveout = carveouts[i];
    }
    return round;
}

static bool is_same_code(const struct candidate *a, const struct candidate *b)
{
    return a->carveout == b->carveout && a->code.size == b->code.size &&
           (!a->code.size || memcmp(a->code.data, b->code.data, a->code.size) == 0);
}

static bool is_repeat(const struct progress *progress, const struct round *round, size_t index)
{
    for (size_t i = 0; i < index; i++)
        if (is_same_code(&round->items[i], &round->items[index]))
            return true;
    return is_same_code(&progress->best, &round->items[index]);
}

static double merit(const struct candidate *candidate)
{
    if (candidate->likeness < LIKENESS_CLOSE)
        return 0;
    return candidate->likeness == LIKENESS_CLOSE ? candidate->gain / INEXACT_STEP : candidate->gain;
}

static bool is_lifted(const struct candidate *candidate)
{
    return candidate->recipe.lifting != LIFT_NOTHING;
}

static void rank(struct progress *progress, const struct candidate *candidate)
{
    bool is_other_kind = is_lifted(candidate) != is_lifted(&progress->best);
    if (merit(candidate) > merit(&progress->best) * LEAST_STEP) {
        if (is_other_kind)
            progress->rival = progress->best;
        progress->best = *candidate;
    } else if (is_other_kind && merit(candidate) > merit(&progress->rival)) {
        progress->rival = *candidate;
    }
}

static bool has_time(struct progress *progress)
{
    const struct search_tools *tools = &progress->search->tools;
    progress->has_run_out |= !tools->has_time(tools->user);
    return !progress->has_run_out;
}

/* What rounds otherwise on purpose is never called equal, whatever the captures show. */
static void measure(const struct search *search, struct candidate *candidate, bool is_careful)
{
    const struct variant_recipe *recipe = &candidate->recipe;
    search->tools.measure(search->tools.user, candidate, is_careful);
    if (candidate->likeness == LIKENESS_EQUAL &&
        (recipe->approximates || recipe->joined_sums & SUMS_OF_FLOATS ||
         recipe->lifting == LIFT_RECIPROCALS))
        candidate->likeness = LIKENESS_CLOSE;
}

/* What has been compiled is worth measuring, so the first candidates are, however late it is. */
static void play(struct progress *progress, struct round round)
{
    const struct search_tools *tools = &progress->search->tools;
    if (!round.count || !has_time(progress))
        return;
    if (!round.items[0].code.size)
        tools->build(tools->user, round.items, round.count);
    for (size_t i = 0; i < round.count; i++) {
        struct candidate *candidate = &round.items[i];
        progress->has_lifted |= candidate->code.size && is_lifted(candidate);
        if (!candidate->code.size || is_repeat(progress, &round, i))
            continue;
        if (merit(&progress->best) >= LEAST_GAIN && !has_time(progress))
            break;
        measure(progress->search, candidate, false);
        progress->has_built |= candidate->likeness != LIKENESS_UNKNOWN;
        progress->has_differed |= candidate->likeness == LIKENESS_DIFFERENT;
        rank(progress, candidate);
    }
}

static const char *explain_loss(const struct progress *progress)
{
    if (progress->has_run_out)
        return "the budget ran out";
    if (!progress->has_built)
        return "no variant could be compiled";
    if (progress->has_differed && !progress->search->has_tolerance)
        return "no variant with the same bytes is faster; others need --tolerance";
    return "no variant is faster";
}

const char *search_run(const struct search *search, struct candidate *winner)
{
    struct progress progress = {.search = search};
    play(&progress, list_recipes(search));
    if (merit(&progress.best) > 0) {
        play(&progress, list_regroupings(&progress));
        play(&progress, list_options(&progress));
        play(&progress, list_carveouts(&progress.best));
    }
    *winner = progress.best;
    if (winner->gain >= LEAST_GAIN)
        measure(search, winner, true);
    if (winner->likeness > progress.best.likeness)
        winner->likeness = progress.best.likeness;
    bool is_kept = winner->likeness >= LIKENESS_CLOSE && winner->gain >= LEAST_GAIN;
    return is_kept ? NULL : explain_loss(&progress);
}

static size_t count_facts(const struct facts *facts, enum fact_kind kind)
{
    size_t count = 0;
    for (size_t i = 0; i < facts->count; i++)
        count += facts->items[i].kind == kind;
    return count;
}

const char *candidate_summary(struct arena *arena, const struct candidate *candidate)
{
    const struct variant_recipe *recipe = &candidate->recipe;
    const struct facts *facts = &recipe->facts;
    struct bytes text = {0};
    size_t values = count_facts(facts, FACT_VALUE);
    if (values)
        bytes_format(&text, "%zu value%s, ", values, values == 1 ? "" : "s");
    bytes_format(&text, "block %u", facts->block[0] * facts->block[1] * facts->block[2]);
    if (facts->grid[0])
        bytes_append_text(&text, ", grid");
    if (count_facts(facts, FACT_ALIGNMENT))
        bytes_append_text(&text, ", alignment");
    if (count_facts(facts, FACT_APART))
        bytes_append_text(&text, ", no aliasing");
    if (recipe->constants.count)
        bytes_append_text(&text, ", __constant__ data");
    if (recipe->lifting == LIFT_RECIPROCALS)
        bytes_append_text(&text, ", reciprocals");
    if (recipe->approximates)
        bytes_append_text(&text, ", approximations");
    if (recipe->joined_sums)
        bytes_append_text(&text, ", joined atomics");
    if (recipe->regrouping.merged)
        bytes_format(&text, ", %u blocks in one", recipe->regrouping.merged);
    if (recipe->transposes)
        bytes_append_text(&text, ", transposed");
    else if (recipe->regrouping.threads)
        bytes_format(&text, ", repacked in %u", recipe->regrouping.threads);
    if (recipe->min_blocks || recipe->hides_block)
        bytes_format(&text, ", %u registers", candidate->registers);
    if (candidate->option)
        bytes_format(&text, ", %s", candidate->option);
    if (candidate->carveout != CARVEOUT_DEFAULT)
        bytes_format(&text, ", carve-out %d%%", candidate->carveout);
    const char *summary = arena_text(arena, bytes_text(&text));
    bytes_free(&text);
    return summary;
}
