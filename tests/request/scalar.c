#include "request/scalar.h"
#include "request/request.h"
#include "support/support.h"

#include <string.h>

static void assert_written(gpurtc_type type, const char *word, const char *literal)
{
    uint64_t bits;
    struct bytes text = {0};
    assert_true(scalar_parse(type, word, &bits));
    scalar_write(&text, type, bits);
    assert_string_equal(bytes_text(&text), literal);
    bytes_free(&text);
}

static void edge_values_have_exact_literals(void **state)
{
    (void)state;
    assert_written(GPURTC_TYPE_INT64, "-9223372036854775808", "(-9223372036854775807L-1)");
    assert_written(GPURTC_TYPE_UINT64, "0xffffffffffffffff", "18446744073709551615UL");
    assert_written(GPURTC_TYPE_INT8, "-010", "-10");
    assert_written(GPURTC_TYPE_BOOL, "True", "1");
    assert_written(GPURTC_TYPE_FLOAT, "0.0", "0");
    assert_written(GPURTC_TYPE_FLOAT, "-0.0f", "-0x0p0f");
    assert_written(GPURTC_TYPE_FLOAT, "1e-45", "0x1p-149f");
    assert_written(GPURTC_TYPE_DOUBLE, "1.5", "0x3p-1");
    assert_written(GPURTC_TYPE_FLOAT, "-inf", "__builtin_bit_cast(float,0xff800000U)");
}

static void text_that_is_not_a_value_of_the_type_is_refused(void **state)
{
    (void)state;
    uint64_t bits;
    assert_false(scalar_parse(GPURTC_TYPE_INT8, "128", &bits));
    assert_false(scalar_parse(GPURTC_TYPE_UINT32, "-1", &bits));
    assert_false(scalar_parse(GPURTC_TYPE_UINT64, "18446744073709551616", &bits));
    assert_false(scalar_parse(GPURTC_TYPE_INT32, "1.5", &bits));
    assert_false(scalar_parse(GPURTC_TYPE_INT32, "--1", &bits));
    assert_false(scalar_parse(GPURTC_TYPE_FLOAT, "1e39", &bits));
    assert_false(scalar_parse(GPURTC_TYPE_FLOAT, "1+x", &bits));
    assert_false(scalar_parse(GPURTC_TYPE_BOOL, "2", &bits));
}

/* The C library reads the literal back, so the two directions share no code. */
static void random_finite_numbers_come_back_bit_for_bit(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int i = 0; i < 100000; i++) {
        gpurtc_type type = i % 2 ? GPURTC_TYPE_FLOAT : GPURTC_TYPE_DOUBLE;
        uint64_t random = random_next(&seed) >> (i % 7 ? 0 : 12);
        uint64_t bits = scalar_load(type, &random);
        uint64_t again = 0;
        struct bytes text = {0};
        scalar_write(&text, type, bits);
        if (!strstr(bytes_text(&text), "bit_cast")) {
            assert_true(scalar_parse(type, bytes_text(&text), &again));
            assert_int_equal(again, bits);
        }
        bytes_free(&text);
    }
}

static void spellings_of_a_name_expression_compare_equal(void **state)
{
    (void)state;
    struct arena arena = {0};
    assert_string_equal(request_normalize_name(&arena, " ::ns :: k< unsigned  int , A<2> > "),
                        "ns::k<unsigned int,A<2>>");
    assert_string_equal(request_normalize_name(&arena, "k<1 - -2, ' '>"), "k<1- -2,' '>");
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(edge_values_have_exact_literals),
        cmocka_unit_test(text_that_is_not_a_value_of_the_type_is_refused),
        cmocka_unit_test(random_finite_numbers_come_back_bit_for_bit),
        cmocka_unit_test(spellings_of_a_name_expression_compare_equal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
