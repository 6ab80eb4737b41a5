/* What is folded, given a kernel and what was seen of its launches. */
#include "compiled.h"
#include "trial/goal.h"

#include <string.h>

#define OUT UINT64_C(0x7f0000000000)
#define IN UINT64_C(0x7f0000200000)

static const char source[] =
    "struct shape { char kind; int width; long long count; };\n"
    "extern \"C\" __global__ void k(float *out, const float *in, shape s, int step, int unused)\n"
    "{ out[threadIdx.x * s.width] = in[threadIdx.x + step] * s.kind + s.count; }\n";

struct launch {
    uint32_t shape[SHAPE_WORDS];
    uint64_t out, in;
    uint8_t kind, padding[3];
    int32_t width;
    uint64_t count;
    int32_t step, unused;
} __attribute__((packed, aligned(4)));

static const struct launch usual = {
    {9, 1, 1, 64, 1, 1, 0}, OUT, IN, 3, {0xaa, 0xbb, 0xcc}, 5, 100, 1, 2};

static struct ptx_kernel kernel;
static struct profile profile;
static struct goals goals;

static int start(void **state)
{
    (void)state;
    static struct parameter_place places[] = {{0, 8}, {8, 8}, {16, 16}, {32, 4}, {36, 4}};
    profile = (struct profile){.parameters = places, COUNT_OF(places)};
    profile_start(&profile, &test_arena);
    goals = (struct goals){&profile, .kernel = &kernel};
    return profile.word_count * sizeof(uint32_t) != sizeof usual;
}

static void see(struct launch launch, int times)
{
    uint32_t words[sizeof launch / sizeof(uint32_t)];
    memcpy(words, &launch, sizeof words);
    struct pattern *pattern = profile_find(&profile, &test_arena, words);
    pattern->launches += times;
    pattern->timed_launches += times;
    pattern->timed_seconds += times;
}

/* Each pattern's first launch was captured. */
static bool next(struct goal *goal)
{
    static struct region regions[] = {{REGION_DEVICE, OUT, 4096, "", NULL},
                                      {REGION_DEVICE, IN, 4096, "", NULL}};
    for (size_t i = 0; i < profile.pattern_count; i++) {
        struct capture capture = {profile.patterns[i].words, profile.word_count, .regions = regions,
                                  COUNT_OF(regions)};
        goals.captures[i][0] = arena_copy(&test_arena, &capture, sizeof capture);
    }
    return goals_next(&goals, goal);
}

/* In the order of their places: "PARAMETER.OFFSET", and = or % with a value, or else w or a. */
static const char *text_of(const struct facts *facts)
{
    const char *text = "";
    for (uint32_t place = 0; place < 5 * 16; place++) {
        for (const struct fact *fact = facts->items; fact < facts->items + facts->count; fact++) {
            if (16 * fact->parameter + fact->offset != place)
                continue;
            text = arena_format(&test_arena, "%s%s%u.%u%c", text, *text ? " " : "", fact->parameter,
                                fact->offset, "=%wa"[fact->kind]);
            if (fact->kind <= FACT_ALIGNMENT)
                text = arena_format(&test_arena, "%s%llu", text, (unsigned long long)fact->value);
        }
    }
    return text;
}

static const char *next_facts(void)
{
    struct goal goal;
    if (!next(&goal))
        return "none";
    goals_settle(&goals, &goal.facts);
    return text_of(&goal.facts);
}

static void fields_are_folded_but_no_pointer_padding_or_unused_argument(void **state)
{
    (void)state;
    struct goal goal;
    see(usual, 10);
    assert_true(next(&goal));
    assert_string_equal(text_of(&goal.sizes), "0.0%16 1.0%16");
    assert_string_equal(text_of(&goal.facts), "0.0%16 1.0%16 2.0=3 2.4=5 2.8=100 3.0=1");
    assert_true(goal.facts.grid[0] == 9 && goal.facts.block[0] == 64 && !goal.sizes.grid[0]);
    assert_true(goals_settle(&goals, &goal.facts) == 1);
    assert_false(next(&goal));
}

static void what_varies_is_left(void **state)
{
    (void)state;
    struct goal goal;
    struct launch launch = usual;
    for (launch.step = 0; launch.step < 10; launch.step++) {
        launch.shape[0]++;
        launch.out += 8;
        launch.in += 4;
        see(launch, 1);
    }
    assert_true(next(&goal));
    assert_string_equal(text_of(&goal.facts), "0.0%8 2.0=3 2.4=5 2.8=100");
    assert_true(goal.facts.grid[0] == 0 && goal.facts.grid[1] == 1);
}

static void known_facts_do_not_settle_what_varied_after_the_first_launch(void **state)
{
    (void)state;
    struct launch launch = usual;
    for (int i = 0; i < 10; i++, launch.step++, launch.shape[0]++, launch.out += 8)
        see(launch, 1);
    struct fact value = {FACT_VALUE, 3, 0, 4, 1}, alignment = {FACT_ALIGNMENT, 0, 0, 8, 16};
    const struct facts on_grid = {{9, 1, 1}, {64, 1, 1}, .count = 0};
    const struct facts on_value = {.block = {64, 1, 1}, .items = &value, 1};
    const struct facts on_alignment = {.block = {64, 1, 1}, .items = &alignment, 1};
    assert_true(goals_settle(&goals, &on_grid) == 0);
    assert_true(goals_settle(&goals, &on_value) == 0);
    assert_true(goals_settle(&goals, &on_alignment) == 0);
    alignment.value = 8;
    assert_true(goals_settle(&goals, &on_alignment) == 1);
}

static void an_address_of_the_host_or_an_allocations_end_is_no_value(void **state)
{
    (void)state;
    struct launch launch = usual;
    launch.count = UINT64_C(0x55d0c0de1230);
    launch.in = IN + 4096;
    see(launch, 1);
    assert_string_equal(next_facts(), "0.0%16 1.0%16 2.0=3 2.4=5 3.0=1");
}

static void each_hot_set_gets_its_values_and_the_rest_what_they_share(void **state)
{
    (void)state;
    static const int times[] = {30, 50, 8, 8};
    struct launch launch = usual;
    for (launch.width = 0; launch.width < 4; launch.width++)
        see(launch, times[launch.width]);
    launch = usual;
    launch.width = 0;
    launch.shape[SHAPE_BLOCK] = 32;
    see(launch, 4);
    assert_string_equal(next_facts(), "0.0%16 1.0%16 2.0=3 2.4=1 2.8=100 3.0=1");
    assert_string_equal(next_facts(), "0.0%16 1.0%16 2.0=3 2.4=0 2.8=100 3.0=1");
    assert_string_equal(next_facts(), "0.0%16 1.0%16 2.0=3 2.8=100 3.0=1");
    assert_string_equal(next_facts(), "none");
}

static void pointers_into_two_allocations_are_apart(void **state)
{
    (void)state;
    struct goal goal;
    see(usual, 1);
    assert_true(next(&goal));
    assert_string_equal(text_of(&goal.apart), "0.0%16 0.0w 1.0%16 1.0a 2.0=3 2.4=5 2.8=100 3.0=1");
}

static void pointers_that_share_an_allocation_in_any_capture_are_not(void **state)
{
    (void)state;
    struct goal goal;
    struct launch launch = usual;
    see(launch, 9);
    launch.in = OUT + 2048;
    see(launch, 1);
    assert_true(next(&goal));
    assert_int_equal(goal.capture_count, 2);
    assert_null(goal.apart.items);
}

int main(void)
{
    compiled_start();
    struct ptx_module module = compile_ptx(source);
    kernel = read_kernel(&module, "k");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(fields_are_folded_but_no_pointer_padding_or_unused_argument, start),
        cmocka_unit_test_setup(what_varies_is_left, start),
        cmocka_unit_test_setup(known_facts_do_not_settle_what_varied_after_the_first_launch, start),
        cmocka_unit_test_setup(an_address_of_the_host_or_an_allocations_end_is_no_value, start),
        cmocka_unit_test_setup(each_hot_set_gets_its_values_and_the_rest_what_they_share, start),
        cmocka_unit_test_setup(pointers_into_two_allocations_are_apart, start),
        cmocka_unit_test_setup(pointers_that_share_an_allocation_in_any_capture_are_not, start),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    ptx_kernel_free(&kernel);
    return failures;
}
