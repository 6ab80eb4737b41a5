/* The guard, and a variant as bytes. */
#include "learn/variant.h"
#include "support/support.h"

#include <string.h>

enum {
    ALLOCATION_SIZE = 0x1000,
    FIRST = 0x10000,
    SECOND = FIRST + ALLOCATION_SIZE,
    UNKNOWN = SECOND + ALLOCATION_SIZE,
    PARAMETERS = 3,
    PARAMETER_BYTES = 16
};

static const uint32_t usual_shape[SHAPE_WORDS] = {10, 2, 1, 64, 4, 1, 512};

static struct facts facts_of(struct fact *items, size_t count)
{
    return (struct facts){.block = {64, 4, 1}, .shared_bytes = 512, items, count};
}

/* Two allocations, one straight after the other. */
static bool find(uint64_t address, uint64_t *start, size_t *size)
{
    *start = address - address % ALLOCATION_SIZE;
    *size = ALLOCATION_SIZE;
    return address >= FIRST && address < UNKNOWN;
}

static bool holds(struct fact *items, size_t count, uint64_t first, uint64_t second)
{
    struct facts facts = facts_of(items, count);
    return facts_hold(&facts, usual_shape, (void *[]){&first, &second}, find);
}

static void each_size_counts_but_an_open_grid(void **state)
{
    (void)state;
    struct facts open = facts_of(NULL, 0), fixed = open;
    memcpy(fixed.grid, usual_shape, sizeof fixed.grid);
    assert_true(facts_hold(&fixed, usual_shape, NULL, NULL));
    for (size_t word = 0; word < SHAPE_WORDS; word++) {
        uint32_t shape[SHAPE_WORDS];
        memcpy(shape, usual_shape, sizeof shape);
        shape[word]++;
        assert_false(facts_hold(&fixed, shape, NULL, NULL));
        assert_int_equal(facts_hold(&open, shape, NULL, NULL), word < SHAPE_BLOCK);
    }
}

static void a_value_is_compared_by_its_bits(void **state)
{
    (void)state;
    struct fact zero = {FACT_VALUE, 1, 4, sizeof(float), 0};
    assert_true(holds(&zero, 1, 1, UINT32_MAX));
    assert_false(holds(&zero, 1, 0, UINT64_C(0x80000000) << 32)); /* -0.0f */
    struct fact not_a_number = {FACT_VALUE, 0, 0, sizeof(double), UINT64_MAX};
    assert_true(holds(&not_a_number, 1, UINT64_MAX, 0));
}

static void an_alignment_takes_only_multiples(void **state)
{
    (void)state;
    struct fact aligned = {FACT_ALIGNMENT, 0, 0, sizeof(void *), 16};
    for (uint64_t offset = 0; offset <= 48; offset++)
        assert_int_equal(holds(&aligned, 1, FIRST + offset, 1), offset % 16 == 0);
}

static void what_is_read_must_be_in_another_allocation(void **state)
{
    (void)state;
    struct fact items[] = {{FACT_WRITTEN, 0, 0, sizeof(void *), 0},
                           {FACT_APART, 1, 0, sizeof(void *), 0}};
    assert_true(holds(items, 2, FIRST, SECOND));
    assert_true(holds(items, 2, SECOND, SECOND - 1));
    assert_true(holds(items, 2, 0, SECOND));
    assert_false(holds(items, 2, FIRST, FIRST));
    assert_false(holds(items, 2, FIRST, SECOND - 1));
    assert_false(holds(items, 2, SECOND - 1, FIRST));
    assert_false(holds(items, 2, UNKNOWN, FIRST));
}

static void a_changed_bit_fails_the_guard_just_if_a_fact_covers_it(void **state)
{
    (void)state;
    uint64_t seed = 12;
    for (int round = 0; round < 500; round++) {
        uint8_t bytes[PARAMETERS][PARAMETER_BYTES], covered[PARAMETERS][PARAMETER_BYTES] = {0};
        void *arguments[] = {bytes[0], bytes[1], bytes[2]};
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i / PARAMETER_BYTES][i % PARAMETER_BYTES] = (uint8_t)random_next(&seed);
        struct fact items[5];
        struct facts facts = facts_of(items, random_next(&seed) % (COUNT_OF(items) + 1));
        for (struct fact *fact = items; fact < items + facts.count; fact++) {
            *fact = (struct fact){FACT_VALUE, .parameter = random_next(&seed) % PARAMETERS};
            fact->size = 1U << random_next(&seed) % 4;
            fact->offset = random_next(&seed) % (PARAMETER_BYTES - fact->size + 1);
            for (uint32_t i = 0; i < fact->size; i++) {
                fact->value |= (uint64_t)bytes[fact->parameter][fact->offset + i] << 8 * i;
                covered[fact->parameter][fact->offset + i] = true;
            }
        }
        for (size_t i = 0; i < sizeof bytes; i++) {
            size_t parameter = i / PARAMETER_BYTES, byte = i % PARAMETER_BYTES;
            uint8_t bit = 1U << random_next(&seed) % 8;
            bytes[parameter][byte] ^= bit;
            assert_int_equal(facts_hold(&facts, usual_shape, arguments, NULL),
                             !covered[parameter][byte]);
            bytes[parameter][byte] ^= bit;
        }
    }
}

static struct learned_variant variant_with(struct fact *fact)
{
    return (struct learned_variant){{.image = 5, "_Z1kPf", "a model"},
                                    facts_of(fact, 1),
                                    .carveout = CARVEOUT_DEFAULT,
                                    {"code", 4},
                                    {1, 4, 0},
                                    "b",
                                    "k",
                                    "sm_90",
                                    "NVRTC",
                                    "1 value",
                                    1.25,
                                    1e-5,
                                    true,
                                    24,
                                    1000};
}

static void a_variant_comes_back_from_its_bytes_unless_one_has_changed(void **state)
{
    (void)state;
    struct fact fact = {FACT_VALUE, 1, 4, 2, 77};
    struct learned_variant made = variant_with(&fact), read;
    struct bytes first = {0}, second = {0};
    struct arena arena = {0};
    variant_encode(&made, &first);
    assert_ok(variant_decode(bytes_view(&first), &arena, &read, &test_error));
    assert_true(identity_equal(&made.kernel, &read.kernel));
    assert_true(read.gain == made.gain && read.carveout == CARVEOUT_DEFAULT);
    assert_memory_equal(read.facts.items, &fact, sizeof fact);
    variant_encode(&read, &second);
    assert_int_equal(second.size, first.size);
    assert_memory_equal(second.data, first.data, first.size);
    for (size_t i = SEAL_HEADER_SIZE; i < first.size; i++) {
        first.data[i] ^= 1;
        assert_int_equal(variant_decode(bytes_view(&first), &arena, &read, NULL),
                         GPURTC_ERROR_FORMAT);
        first.data[i] ^= 1;
    }
    bytes_free(&first);
    bytes_free(&second);
    arena_free(&arena);
}

static void a_key_covers_the_build_the_model_the_facts_and_exactness(void **state)
{
    (void)state;
    struct fact fact = {FACT_VALUE, 1, 4, 2, 77}, other = {FACT_VALUE, 1, 4, 2, 78};
    struct learned_variant variants[7];
    for (size_t i = 0; i < COUNT_OF(variants); i++)
        variants[i] = variant_with(i == 1 ? &other : &fact);
    variants[2].kernel.image++;
    variants[3].kernel.model = "another";
    variants[4].kernel.symbol = "another";
    variants[5].facts.grid[2] = 1;
    variants[6].is_exact = false;
    struct key first = variant_key(variants);
    assert_true(key_is_variant(&first));
    for (size_t i = 1; i < COUNT_OF(variants); i++) {
        struct key key = variant_key(&variants[i]);
        assert_memory_not_equal(&key, &first, sizeof key);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_size_counts_but_an_open_grid),
        cmocka_unit_test(a_value_is_compared_by_its_bits),
        cmocka_unit_test(an_alignment_takes_only_multiples),
        cmocka_unit_test(what_is_read_must_be_in_another_allocation),
        cmocka_unit_test(a_changed_bit_fails_the_guard_just_if_a_fact_covers_it),
        cmocka_unit_test(a_variant_comes_back_from_its_bytes_unless_one_has_changed),
        cmocka_unit_test(a_key_covers_the_build_the_model_the_facts_and_exactness),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
