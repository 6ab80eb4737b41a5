/* The choice among candidates, with tools that need no compiler and no GPU. */
#include "trial/search.h"
#include "support/support.h"

#include <string.h>

struct world {
    /* Sets the likeness and the gain, which start as equal and 1. */
    void (*judge)(struct world *world, struct candidate *candidate, bool is_careful);
    bool has_tolerance, cannot_compile, cannot_lift;
    int rounds_allowed; /* 0 for any number; negative for none */
    uint64_t seed;
    uint32_t merge_limit;
    enum repacking repack_limit;
    const struct goal *goal; /* unless it is the usual one */

    struct arena arena;
    int rounds, built, measured;
    struct candidate careful; /* the last that was measured so */
    struct candidate winner;
};

static void build(void *user, struct candidate *candidates, size_t count)
{
    struct world *world = user;
    world->rounds++;
    for (size_t i = 0; i < count && !world->cannot_compile; i++) {
        assert_true(world->has_tolerance || candidates[i].recipe.lifting != LIFT_RECIPROCALS);
        assert_true(world->has_tolerance || !candidates[i].recipe.approximates);
        assert_true(world->has_tolerance || !(candidates[i].recipe.joined_sums & SUMS_OF_FLOATS));
        if (world->cannot_lift && candidates[i].recipe.lifting != LIFT_NOTHING) {
            assert_int_equal(world->rounds, 1);
            continue;
        }
        candidates[i].code = view_of_text(arena_format(&world->arena, "%d", world->built++));
    }
}

static void measure(void *user, struct candidate *candidate, bool is_careful)
{
    struct world *world = user;
    assert_true(candidate->code.size);
    world->measured++;
    candidate->likeness = LIKENESS_EQUAL;
    candidate->gain = 1;
    candidate->blocks = 4;
    candidate->most_blocks = 16;
    candidate->shared_bytes = 1024;
    world->judge(world, candidate, is_careful);
    if (is_careful)
        world->careful = *candidate;
}

static bool has_time(void *user)
{
    const struct world *world = user;
    return !world->rounds_allowed || world->rounds < world->rounds_allowed;
}

/* Returns why nothing is kept, or "". With every kind of fact, the rounds are at their longest. */
static const char *run(struct world *world)
{
    static struct fact items[] = {
        {FACT_VALUE, 2, 0, 4, 7}, {FACT_WRITTEN, 0, 0, 8, 0}, {FACT_APART, 1, 0, 8, 0}};
    static struct constant_word word;
    static const struct goal goal = {.sizes = {.block = {64, 1, 1}},
                                     .facts = {{8, 60, 1}, {64, 1, 1}, 0, items, 1},
                                     .apart = {{8, 60, 1}, {64, 1, 1}, 0, items, 3}};
    const struct search search = {.goal = world->goal ? world->goal : &goal,
                                  .constants = {&word, 1},
                                  .carveout = CARVEOUT_DEFAULT,
                                  .has_tolerance = world->has_tolerance,
                                  .tools = {build, measure, has_time, world},
                                  .merge_limit = world->merge_limit,
                                  .repack_limit = world->repack_limit,
                                  .sums = SUMS_OF_INTEGERS | SUMS_OF_FLOATS};
    const char *reason = search_run(&search, &world->winner);
    arena_free(&world->arena);
    return reason ? reason : "";
}

static void all_pays(struct world *world, struct candidate *candidate, bool is_careful)
{
    (void)world;
    (void)is_careful;
    candidate->gain = candidate->recipe.facts.count ? 1.5 : 1;
    candidate->gain *= candidate->recipe.min_blocks == 8 ? 1.25 : 1;
    candidate->gain *= candidate->carveout == 50 ? 1.25 : 1;
}

static void each_round_builds_on_the_last_and_a_tie_takes_less_for_granted(void **state)
{
    (void)state;
    struct world world = {.judge = all_pays};
    assert_string_equal(run(&world), "");
    assert_int_equal(world.winner.recipe.facts.count, 1);
    assert_int_equal(world.winner.recipe.constants.count, 0);
    assert_int_equal(world.winner.recipe.min_blocks, 8);
    assert_int_equal(world.winner.carveout, 50);
}

/* What lifts floats is far faster, and not the same. */
static void floats_differ(struct world *world, struct candidate *candidate, bool is_careful)
{
    (void)is_careful;
    if (candidate->recipe.lifting < LIFT_FLOATS)
        return;
    candidate->gain = 3;
    candidate->likeness = world->has_tolerance ? LIKENESS_CLOSE : LIKENESS_DIFFERENT;
}

static void close_results_need_a_tolerance(void **state)
{
    (void)state;
    struct world strict = {.judge = floats_differ}, lax = {floats_differ, .has_tolerance = true};
    assert_contains(run(&strict), "--tolerance");
    assert_string_equal(run(&lax), "");
    assert_int_equal(lax.winner.likeness, LIKENESS_CLOSE);
}

static void close_is_barely_faster(struct world *world, struct candidate *candidate,
                                   bool is_careful)
{
    floats_differ(world, candidate, is_careful);
    candidate->gain = candidate->likeness == LIKENESS_CLOSE ? 1.53 : 1.5;
}

static void the_same_bytes_beat_close_ones_that_are_barely_faster(void **state)
{
    (void)state;
    struct world world = {close_is_barely_faster, .has_tolerance = true};
    assert_string_equal(run(&world), "");
    assert_int_equal(world.winner.likeness, LIKENESS_EQUAL);
}

static void approximations_pay(struct world *world, struct candidate *candidate, bool is_careful)
{
    (void)world;
    (void)is_careful;
    candidate->gain = candidate->recipe.approximates ? 2 : 1;
}

static void an_approximation_is_not_called_exact_for_its_luck_on_the_captures(void **state)
{
    (void)state;
    struct world world = {approximations_pay, .has_tolerance = true};
    assert_string_equal(run(&world), "");
    assert_int_equal(world.winner.likeness, LIKENESS_CLOSE);
}

static void joining_pays(struct world *world, struct candidate *candidate, bool is_careful)
{
    (void)world;
    (void)is_careful;
    candidate->gain = candidate->recipe.joined_sums ? 2 : 1;
}

static void joined_sums_are_exact_only_for_integers(void **state)
{
    (void)state;
    struct world exact = {joining_pays, .has_tolerance = false};
    struct world tolerant = {joining_pays, .has_tolerance = true};
    assert_string_equal(run(&exact), "");
    assert_int_equal(exact.winner.likeness, LIKENESS_EQUAL);
    assert_string_equal(run(&tolerant), "");
    assert_int_equal(tolerant.winner.likeness, LIKENESS_CLOSE);
}

static void merging_pays(struct world *world, struct candidate *candidate, bool is_careful)
{
    (void)world;
    (void)is_careful;
    candidate->gain = 1 + candidate->recipe.regrouping.merged;
}

static void blocks_merge_on_the_longest_axis_while_enough_are_left(void **state)
{
    (void)state;
    struct world few = {merging_pays, .merge_limit = 3}, many = {merging_pays, .merge_limit = 99};
    assert_string_equal(run(&(struct world){merging_pays, .merge_limit = 1}),
                        "no variant is faster");
    assert_string_equal(run(&few), "");
    assert_int_equal(few.winner.recipe.regrouping.merged, 2);
    assert_string_equal(run(&many), "");
    assert_int_equal(many.winner.recipe.regrouping.merged, 4);
    assert_int_equal(many.winner.recipe.regrouping.axis, 1);
    assert_int_equal(many.winner.recipe.facts.grid[1], 60);
}

static void lifting_that_does_not_compile_is_tried_only_once(void **state)
{
    (void)state;
    struct world world = {all_pays, .cannot_lift = true, .merge_limit = 8};
    assert_string_equal(run(&world), "");
    assert_int_equal(world.winner.recipe.min_blocks, 8);
}

static void repacking_pays(struct world *world, struct candidate *candidate, bool is_careful)
{
    (void)world;
    (void)is_careful;
    uint32_t threads = candidate->recipe.regrouping.threads;
    candidate->gain = candidate->recipe.transposes ? 9 : 1 + (threads ? 64.0 / threads : 0);
}

static void threads_leave_their_warps_only_where_they_may(void **state)
{
    (void)state;
    static const struct {
        enum repacking limit;
        uint32_t blocks, width, height;
        uint32_t threads; /* the fewest that are tried, unless it transposes */
    } cases[] = {
        {REPACK_NOTHING, 8, 256, 1, 0},       {REPACK_WARPS, 8, 256, 1, 32},
        {REPACK_WARPS, 9000, 256, 1, 64},     {REPACK_WARPS, 8, 250, 1, 0},
        {REPACK_THREADS, 8, 250, 1, 32},      {REPACK_WARPS, 8, 16, 16, 32},
        {REPACK_THREADS, 8, 16, 16, 256},     {REPACK_THREADS, 9000, 1, 1, 32},
        {REPACK_THREADS, 1 << 24, 256, 1, 0}, {REPACK_THREADS, 0, 256, 1, 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct facts facts = {{cases[i].blocks}, {cases[i].width, cases[i].height, 1}, .count = 0};
        struct world world = {repacking_pays, .repack_limit = cases[i].limit,
                              .goal = &(struct goal){.sizes = facts, .facts = facts}};
        run(&world);
        assert_int_equal(world.winner.recipe.regrouping.threads, cases[i].threads);
    }
}

static void is_noise(struct world *world, struct candidate *candidate, bool is_careful)
{
    (void)world;
    candidate->gain = is_careful ? 1.01 : 1.2;
}

static void differs_later(struct world *world, struct candidate *candidate, bool is_careful)
{
    (void)world;
    candidate->gain = 2;
    candidate->likeness = is_careful ? LIKENESS_DIFFERENT : LIKENESS_EQUAL;
}

static void is_close_at_first(struct world *world, struct candidate *candidate, bool is_careful)
{
    (void)world;
    candidate->gain = 2;
    candidate->likeness = is_careful ? LIKENESS_EQUAL : LIKENESS_CLOSE;
}

static void the_second_measure_can_only_take_away(void **state)
{
    (void)state;
    assert_string_equal(run(&(struct world){.judge = is_noise}), "no variant is faster");
    assert_string_not_equal(run(&(struct world){.judge = differs_later}), "");
    struct world world = {is_close_at_first, .has_tolerance = true};
    assert_string_equal(run(&world), "");
    assert_int_equal(world.winner.likeness, LIKENESS_CLOSE);
}

/* The worse that the results are, the faster it is. Its registers note what it was. */
static void by_chance(struct world *world, struct candidate *candidate, bool is_careful)
{
    if (!is_careful)
        candidate->registers = random_next(&world->seed) % 8 ? LIKENESS_DIFFERENT : LIKENESS_EQUAL;
    candidate->likeness = is_careful ? LIKENESS_EQUAL : (enum likeness)candidate->registers;
    candidate->gain = 0.8 + (double)(random_next(&world->seed) % 100) / 100;
    candidate->gain *= candidate->likeness == LIKENESS_DIFFERENT ? 10 : 1;
}

static void a_candidate_that_differed_never_wins(void **state)
{
    (void)state;
    int wins = 0;
    for (uint64_t seed = 1; seed <= 1000; seed++) {
        struct world world = {by_chance, .seed = seed};
        if (*run(&world))
            continue;
        wins++;
        assert_int_equal(world.winner.registers, LIKENESS_EQUAL);
        assert_true(world.winner.gain >= 1.02 && world.winner.gain == world.careful.gain);
    }
    assert_in_range(wins, 100, 900);
}

static void the_budget_ends_the_compiles_and_keeps_what_was_found(void **state)
{
    (void)state;
    struct world none = {all_pays, .rounds_allowed = -1}, one = {all_pays, .rounds_allowed = 1};
    assert_string_equal(run(&none), "the budget ran out");
    assert_int_equal(none.rounds + none.measured, 0);
    assert_string_equal(run(&one), "");
    assert_int_equal(one.rounds, 1);
    assert_true(one.careful.gain == 1.5);
}

static void what_does_not_compile_is_not_measured(void **state)
{
    (void)state;
    struct world world = {all_pays, .cannot_compile = true};
    assert_string_equal(run(&world), "no variant could be compiled");
    assert_int_equal(world.measured, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_round_builds_on_the_last_and_a_tie_takes_less_for_granted),
        cmocka_unit_test(close_results_need_a_tolerance),
        cmocka_unit_test(the_same_bytes_beat_close_ones_that_are_barely_faster),
        cmocka_unit_test(an_approximation_is_not_called_exact_for_its_luck_on_the_captures),
        cmocka_unit_test(joined_sums_are_exact_only_for_integers),
        cmocka_unit_test(lifting_that_does_not_compile_is_tried_only_once),
        cmocka_unit_test(blocks_merge_on_the_longest_axis_while_enough_are_left),
        cmocka_unit_test(threads_leave_their_warps_only_where_they_may),
        cmocka_unit_test(the_second_measure_can_only_take_away),
        cmocka_unit_test(a_candidate_that_differed_never_wins),
        cmocka_unit_test(the_budget_ends_the_compiles_and_keeps_what_was_found),
        cmocka_unit_test(what_does_not_compile_is_not_measured),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
